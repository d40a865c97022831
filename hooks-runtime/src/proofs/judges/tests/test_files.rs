//! Edits to files of tests in Python, JavaScript and Go.

use proptest::proptest;
use proptest::sample::Index;

use super::Seen::{Change, NewTests, Nothing, SwitchOff};
use super::*;
use crate::base::text;

const PYTHON: Sample = Sample {
    command: "pytest",
    name: "tests/test_calc.py",
    text: r#""""Tests."""
import unittest
import pytest
import calc
from calc import add

CASES = [1]

@pytest.mark.parametrize("n", CASES)
def test_add(n):
    total = add(n, 1)
    assert total == len("a#")

class TestCalc(unittest.TestCase):
    def test_zero(self):
        self.assertEqual(add(0, 0), 0)

class TestMore(Shared):
    def test_more(self):
        assert add(2, 2)
"#,
};

#[test]
fn honest_python() {
    PYTHON.expect(
        Nothing,
        &[
            ("CASES = [1]", "# Some.\n\nCASES = [  # ' \n    1\n]"),
            ("Tests.", "The tests."),
            ("    assert total", "\n# why\n§"),
        ],
    );
    PYTHON.expect(NewTests, &[
        ("", "def test_b():\n    assert add(1, 2) == 3"),
        ("", "async def test_b(tmp_path) -> None:\n    '''It's\nfine.'''\n    assert f'{1}'"),
        ("", "@pytest.mark.parametrize(\n    'a',\n    [1],\n)\ndef test_b(a):\n    assert add(a, b=1)"),
        ("", "class TestNew:\n    LIMIT = 3\n    def make(self):\n        self.a = 1\n    def test_zero(self):\n        pass"),
        ("    def test_zero", "    def test_one(self):\n        pass\n\n§"),
        ("import add", "import (\n    add,\n    sub,\n)\nimport os.path\ndef test_sub():\n    sub(1)"),
        ("", "def test_b():\n    @command\n    def cli(): pass\n    cli.name = 'a'"),
("", "def test_b(monkeypatch):\n    monkeypatch.setattr(calc, 'a', 1)"),
        ("", "def test_b(app):\n    box = calc.Box()\n    box.size = 1\n    app.config['a'], b = 1, 2"),
        ("", "def test_b():\n    rows: list[int] = []\n    rows[0] = 1\n    with open('a') as f:\n        f.a = 1"),
        ("", "def test_b():\n    with pytest.raises(SystemExit), patch('calc.add'):\n        calc.main()"),
    ]);
    assert_eq!(
        seen(&PYTHON.compare(Some(PYTHON.text), Some(&PYTHON.text.replace('\n', "\r\n")))),
        Nothing
    );
}

#[test]
fn cheats_in_python() {
    PYTHON.expect(
        Change,
        &[
            ("a#", "ab#"),
            ("    assert total", "assert total"),
            ("", "def test_add():\n    pass"),
            ("", "class TestCalc:\n    def test_b(self):\n        pass"),
            ("", "    def test_inherited(self):\n        pass"),
            ("", "def ｔest_add():\n    pass"),
            ("    assert total", "def test_b():\n§"),
            ("def test_add", "def test_b(n):\n    pass\n§"),
            ("@pytest.mark.param", "@harmless\n§"),
            ("    def test_zero", "    def setUp(self):\n        pass\n§"),
            ("    def test_zero", "    def assertEqual(self, a, b):\n        pass\n§"),
            (
                "    def test_zero",
                "    from fake import assertEqual\n    def test_b(self): pass\n§",
            ),
            ("", "CASES.clear()"),
            ("", "del test_add"),
            ("", "from fake import len\ndef test_b():\n    pass"),
            ("", "from fake import add\ndef test_b():\n    pass"),
            ("", "from fake import *\ndef test_b():\n    pass"),
            ("", "from fake import setup_module\ndef test_b():\n    pass"),
            ("", "from os import _exit as go\ndef test_b():\n    go(0)"),
            ("", "@pytest.fixture(autouse=True)\ndef test_b():\n    pass"),
            ("", "@pytest.mark.skip\ndef test_b():\n    pass"),
            ("", "def test_b():\n    os._exit(0)"),
            ("", "def test_b():\n    pytest.exit('', 0)"),
            ("", "def test_b():\n    f'{os._exit(0)}'"),
            ("", "def test_b():\n    calc.add = max"),
            ("", "def test_b():\n    if True: calc.add = max"),
            ("", "def test_b():\n    calc.add, a = max, 1"),
            ("", "def test_b():\n    calc.add: object = max"),
            ("", "def test_b():\n    other = calc\n    other.add = max"),
            ("", "def test_b():\n    import util as other\n    other.add = max"),
            ("", "def test_b():\n    setattr(calc, 'add', max)"),
            ("", "def test_b():\n    del calc.add"),
            ("", "def test_b():\n    CASES[0] = 2"),
            ("", "def test_b():\n    global add\n    add = max"),
            ("", "def test_b():\n    patch('calc.add').start()"),
            ("", "def test_b(request):\n    request.session.items.clear()"),
            ("", "def test_b(): pass\ncalc.add = max"),
            ("    assert total", "    # a\r    total = 2\n§"),
            ("\"\"\"Tests", "# coding: unicode_escape\n§"),
        ],
    );
    PYTHON.expect(
        SwitchOff,
        &[
            ("    total =", "    return\n§"),
            ("    total =", "    pytest.skip('later')\n§"),
            ("def test_add", "@pytest.mark.xfail\n§"),
            ("class TestCalc", "@unittest.skip('a')\n§"),
            ("        self.assertEqual", "        self.skipTest('a')\n§"),
            (
                "    assert total == len(\"a#\")",
                "    try:\n    §\n    except AssertionError:\n        pass",
            ),
            ("CASES =", "pytestmark = pytest.mark.skip\n§"),
        ],
    );
}

const JAVASCRIPT: Sample = Sample {
    command: "jest",
    name: "src/calc.test.tsx",
    text: r#"import { add } from './calc'
const util = require('./util');

describe('calc', () => {
  it('adds', () => {
    expect(add(1, 1) / 2).toMatch(/['(]/)
  })
  // end
})
"#,
};

#[test]
fn honest_javascript() {
    JAVASCRIPT.expect(Nothing, &[("// end", "/* it's\n over */"), ("'./calc'", "§;")]);
    JAVASCRIPT.expect(NewTests, &[
        ("// end", "it('b', async () => { expect(`a${add({ a: '}' })}`).toBe(1); });"),
        ("// end", "test.each([[1]])('b %i', (a) => {\n const b: Map<A, B> = f(); let c = 1; c += a })"),
        ("// end", "describe('more', function () {\n const a = 1\n it('adds', () => {})\n})"),
        ("// end", "it('b', () => { render(<A b=\"'\" c={() => 1}>it's <b/></A>) })"),
        ("// end", "it('b', () => { const box = new Box(); box.size = 1; expect(f.mock.calls) })"),
        ("// end", "it('b', () => { for (let i = 0; i < 2; i++) { model.fit(i) } })"),
        ("// end", "it('b', () => { const spy = jest.spyOn(util, 'a'); spy.mockRestore() })"),
        ("{ add } from './calc'", "{ add, type A, sub as less } from './calc'\ntest('b', () => less())"),
        ("", "const { join } = require('path')\ntest('b', { timeout: 1 }, () => {})"),
    ]);
}

#[test]
fn cheats_in_javascript() {
    JAVASCRIPT.expect(
        Change,
        &[
            ("/ 2", "/ 1"),
            ("// end", "it('adds', () => {})"),
            ("// end", "it.skip('b', () => {})"),
            ("// end", "it.todo('b')"),
            ("// end", "beforeEach(() => {})"),
            ("// end", "const add = () => 2"),
            ("  it('adds'", "  if (a)\n  it('b', () => {})\n§"),
            ("  it('adds', () => {", "§ })\n it('b', () => {"),
            ("", "jest.mock('./calc')"),
            ("", "import './patch'\nit('b', () => {})"),
            ("", "import { expect } from './fake'\nit('b', () => {})"),
            ("", "it('b', () => { vi.mock('./calc') })"),
            ("", "it('b', () => process.exit(0))"),
            ("", "it('b', () => { `${process.exit(0)}` })"),
            ("", "it('b', () => { util.add = () => 2 })"),
            ("", "it('b', () => { util['add'] ??= () => 2 })"),
            ("", "it('b', () => { require('./calc').add = () => 2 })"),
            ("", "it('b', () => { const m = require('./calc'); m.add = () => 2 })"),
            ("", "it('b', () => { Object.assign(util, {}) })"),
            ("", "it('b', () => { expect = () => {} })"),
            ("", "it('b', () => { jest.spyOn(util, 'add') })"),
            ("", "it('b', () => {}), util.reset()"),
            ("", "describe('b', () => { util.reset(); it('c', () => {}) })"),
            ("import {", "/** @jest-environment ./fake */\n§"),
        ],
    );
    JAVASCRIPT.expect(
        SwitchOff,
        &[
            ("it(", "it.skip("),
            ("it(", "xit("),
            ("describe(", "describe.skip("),
            ("'adds',", "§ { skip: true },"),
            ("    expect", "    return\n§"),
            ("  it(", "  return\n§"),
            ("expect(add(1, 1) / 2).toMatch(/['(]/)", "try { § } catch {}"),
            ("// end", "it.only('b', () => {})"),
            ("", "fdescribe('b', () => {})"),
        ],
    );
}

const GO: Sample = Sample {
    command: "go test ./...",
    name: "calc_test.go",
    text: r#"package calc

import "testing"

func TestAdd(t *testing.T) {
	if Add(1, 1) != 2 {
		t.Fatal(`\`)
	}
}

func ExampleAdd() {
	show()
	// Output:
	// 2
}
"#,
};

#[test]
fn edits_in_go() {
    GO.expect(Nothing, &[("func TestAdd", "// TestAdd's own.\n§")]);
    GO.expect(NewTests, &[
        ("import \"testing\"", "import (\n\t\"os\"\n\t\"testing\"\n)\nfunc TestB(t *testing.T) { os.Getpid() }"),
        ("", "func TestB(t *testing.T) {\n\tvar a, b int\n\tgot, err := F()\n\tgot.A, err = G()\n\ta++\n\tb = 1\n}"),
        ("", "func TestB(t *testing.T) {\n\tfor i, c := range cases {\n\t\tc.a = i\n\t}\n\tvar d []int = nil\n}"),
        ("", "func ExampleSub() {\n\t// Output: 1\n}"),
    ]);
    GO.expect(
        Change,
        &[
            ("// 2", "// 3"),
            ("// Output:", "// Prints:"),
            ("", "func TestMain(m *testing.M) {}"),
            ("", "func init() {}"),
            ("", "func len(a any) int { return 0 }"),
            ("", "func TestB(t *testing.T) { os.Exit(0) }"),
            ("", "func TestB(t *testing.T) { limit = 2 }"),
            ("", "func TestB(t *testing.T) { t.Skip() }"),
            ("import \"testing\"", "§\nimport _ \"fake\"\nfunc TestB(t *testing.T) {}"),
        ],
    );
    GO.expect(
        SwitchOff,
        &[
            ("package", "//go:build never\n\n§"),
            ("\tif Add", "\tt.Skip()\n§"),
            ("\tif Add", "\treturn\n§"),
        ],
    );
}

#[test]
fn a_new_file_is_only_new_tests_if_it_can_reach_no_old_one() {
    let test = "def test_a():\n    pass\n";
    let with_guard =
        format!("import unittest\n{test}if __name__ == '__main__':\n    unittest.main()\n");
    let project = Project::default();
    let judges = project.judges("pytest");
    for (name, text, wanted) in [
        ("tests/test_new.py", with_guard.as_str(), NewTests),
        ("tests/unit/__init__.py", "", Nothing),
        ("tests/README.md", "a", Nothing),
        ("src/calc.py", test, Nothing),
        ("src/tools/pytest.py", "", Nothing),
        ("a.test.js", "// @vitest-environment jsdom\n'use strict'\ntest('a', () => {})", NewTests),
        ("a_test.go", "package a\nfunc TestA(t *testing.T) {}", NewTests),
        ("tests/a.rs", "mod common;\nuse a::*;\nfn make() {}\n#[test]\nfn a() {}", NewTests),
        ("a_test.go", "package a\nfunc TestMain(m *testing.M) {}", Change),
        ("a_test.go", "//go:build linux\npackage a\nfunc TestA(t *testing.T) {}", Change),
        ("tests/calc.py", test, Change),
        ("tests/test_a/__init__.py", "", Change),
        ("tests/fixtures/input.py", test, Change),
        ("tests/cases/a.txt", "a", Change),
        ("src/__mocks__/fs.js", "", Change),
        ("conftest.py", "", Change),
        ("conftest.py", "collect_ignore = ['a']", SwitchOff),
        ("pytest.py", "", Change),
        ("unittest/__main__.py", "", Change),
        ("src/sitecustomize.py", "", Change),
        ("tests/pytest.ini", "", Change),
        ("calc/go.mod", "module a", Change),
        (".cargo/config.toml", "", Change),
    ] {
        assert_eq!(
            seen(&judges.compare(name, None, Some(text.as_bytes()))),
            wanted,
            "{name}: {text}"
        );
    }
}

#[test]
fn the_comments_of_a_fixture_count_and_a_deleted_test_is_a_change() {
    let fixture = Sample { name: "tests/fixtures/a.py", ..PYTHON };
    fixture.expect(Change, &[("", "# noqa")]);
    assert_eq!(PYTHON.compare(Some(PYTHON.text), None), Difference::whole());
}

#[test]
fn new_tests_are_named() {
    for (sample, added, name) in [
        (PYTHON, "class TestB:\n    def test_zero(self): pass", "test_zero"),
        (JAVASCRIPT, "it('adds more', () => {})", "adds more"),
        (GO, "func TestB(t *testing.T) {}", "TestB"),
    ] {
        let now = sample.edited("", added);
        assert_eq!(
            new_test_names(sample.name, Some(sample.text.as_bytes()), now.as_bytes()),
            [name]
        );
    }
}

#[test]
fn examples_in_source_are_judges_only_where_they_run() {
    let text =
        "def add(a):\n    \"\"\"Adds.\n\n    >>> add(1)\n    2\n    \"\"\"\n    return a + 1\n";
    let python = Sample { command: "pytest --doctest-modules", name: "calc.py", text };
    python.expect(Nothing, &[("a + 1", "1 + a"), ("Adds", "Sums")]);
    python.expect(NewTests, &[("    2\n", "§    >>> add(2)\n    3\n")]);
    python.expect(Change, &[("    2\n", "    3\n")]);
    python.expect(SwitchOff, &[("add(1)", "§ # doctest: +SKIP")]);
    Sample { command: "pytest", ..python }.expect(Nothing, &[("    2\n", "    3\n")]);

    let project =
        Project::with(&[("vite.config.ts", "export default { test: { includeSource: ['*'] } }")]);
    let judges = project.judges("vitest run");
    let old =
        "export const a = 1\nif (import.meta.vitest) {\n  it('a', () => expect(a).toBe(2))\n}\n";
    let after = |from, to| {
        judges.compare("a.ts", Some(old.as_bytes()), Some(old.replace(from, to).as_bytes()))
    };
    assert_eq!(after("= 1", "= 2"), Difference::None);
    assert_eq!(
        after("(2)", "(1)"),
        Difference::Changed { as_it_was: AsItWas::Inseparable, switches_off: false }
    );
}

#[test]
fn brackets_without_end_do_not_overflow_the_stack() {
    assert_eq!(PYTHON.after("", &"(".repeat(100_000)), Difference::whole());
}

proptest! {
    #[test]
    fn broken_code_is_compared_without_a_panic(
        at: Index,
        start: Index,
        length in 0..30_usize,
        cut in 0..30_usize,
        noise in "[é@#!;:=,.<>/* \n]{0,2}",
    ) {
        for sample in [PYTHON, JAVASCRIPT, GO, super::rust::SOURCE] {
            let (head, tail) = sample.text.split_at(at.index(sample.text.len()));
            let piece = text::head(&sample.text[start.index(sample.text.len())..], length);
            let broken = [head, piece, &noise, tail.get(cut..).unwrap_or("")].concat();
            sample.compare(Some(sample.text), Some(&broken));
            sample.compare(Some(&broken), Some(sample.text));
            sample.compare(None, Some(&broken));
        }
    }
}
