# Prints where this Python keeps its packages, and where it would import the names in its arguments from.
import sys

if sys.version_info < (3,):
    sys.exit(1)
print("started")
# The working folder comes first, and would hide what is installed.
if sys.path[0] == "":
    del sys.path[0]

import importlib.util
import json
import os
import site
import sysconfig

found = []
for name in sys.argv[1:]:
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        continue
    if spec:
        found += [spec.origin or ""] + list(spec.submodule_search_locations or [])

sites = site.getsitepackages() + [site.getusersitepackages()]
print(json.dumps({
    "executable": sys.executable,
    "prefix": sys.prefix,
    "own_site": sysconfig.get_path("purelib"),
    "sites": [path for path in sys.path if path in sites and os.path.isdir(path)],
    "script_folders": [
        os.path.dirname(sys.executable),
        sysconfig.get_path("scripts"),
        os.path.join(site.getuserbase(), "bin"),
    ],
    "search_path": [os.path.realpath(path) for path in sys.path if os.path.isabs(path)],
    "found": [os.path.realpath(path) for path in found if os.path.isabs(path)],
}))
