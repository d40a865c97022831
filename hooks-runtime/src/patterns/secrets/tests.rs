use super::*;

fn redacted(text: &str) -> String {
    redact(text, &mut BTreeSet::new())
}

/// The samples are assembled at run time, so that secret scanners do not flag this file.
#[test]
fn tokens_are_removed_and_their_sentence_kept() {
    let body = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";
    let prefixes = [
        "ghp_",
        "github_pat_",
        "glpat-",
        "sk-",
        "sk-ant-api03-",
        "sk-proj-",
        "sk_live_",
        "xoxb-",
        "AIza",
        "npm_",
        "hf_",
        "eyJhbGciOiJI.eyJzdWIi.",
    ];
    for prefix in prefixes {
        assert_eq!(redacted(&format!("use {prefix}{body} here")), "use [REDACTED] here");
    }
    assert_eq!(redacted(&format!("키는AKIA{}입니다", "Q7".repeat(8))), "키는[REDACTED]입니다");
    assert_eq!(redacted(&format!("Bearer {body}")), "Bearer [REDACTED]");
}

fn key_edge(word: &str) -> String {
    format!("-----{word} RSA PRIVATE KEY-----")
}

#[test]
fn a_private_key_goes_whole_even_without_its_end() {
    let begin = key_edge("BEGIN");
    let end = key_edge("END");
    assert_eq!(redacted(&format!("a {begin}\nMIIE\n{end} b")), "a [REDACTED] b");
    assert_eq!(redacted(&format!("a {begin}\nMIIE")), "a [REDACTED]");
}

#[test]
fn passwords_go_from_urls_and_assignments() {
    for (text, wanted) in [
        ("postgres://app:p@ss@db/x", "postgres://app:[REDACTED]@db/x"),
        ("redis://:hunter@cache", "redis://:[REDACTED]@cache"),
        ("DB_PASSWORD=hunter and more", "DB_PASSWORD=[REDACTED] and more"),
        ("password: hunter2", "password: [REDACTED]"),
        (r#"{"apiKey": "two words"}"#, r#"{"apiKey": "[REDACTED]"}"#),
        ("DB_PASSWORD_PROD=hunter2x9 too", "DB_PASSWORD_PROD=[REDACTED] too"),
        ("SECRET_KEY_BASE='9f86d0a1'", "SECRET_KEY_BASE='[REDACTED]'"),
        ("Server=x;Pwd=hunter2x9;", "Server=x;Pwd=[REDACTED];"),
        ("client_secret = 'abc'", "client_secret = '[REDACTED]'"),
        ("run --password hunter2 once", "run --password [REDACTED] once"),
    ] {
        assert_eq!(redacted(text), wanted);
        assert_eq!(redacted(wanted), wanted);
    }
}

#[test]
fn ordinary_text_is_left_alone() {
    for text in [
        "revert 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "job 123e4567-e89b-12d3-a456-426614174000",
        "token_limit=100000 PWD=/srv/app2 secret_name=billing",
        "password: must be hashed; the --password flag stays",
        "max_tokens=4096, token=$API_TOKEN, secret=<yours>, use_token=true",
        "task-management-system-for-everyone uses sk-learn-compatible-estimators",
        "see https://example.com:8080/a@b and ssh://git@host/x",
        "bearer authentication only; tests pass: 1234567",
    ] {
        assert_eq!(redacted(text), text);
    }
}

#[test]
fn a_key_can_announce_its_value() {
    assert!(is_secret_pair("db_password", "hunter"));
    assert!(!is_secret_pair("password", "Users can reset it"));
    assert!(!is_secret_pair("summary", "hunter2"));
}

#[test]
fn a_token_after_an_escape_is_redacted() {
    let token = ["ghp_", "Zx8Qw3Rt5Yv7Bn2Mk4Lp6Hj9Gf1Ds0Aq8Wc3"].concat();
    for before in ["a%20", "user%3A", "\\u001b[1;31m", "\\t", "\\u0022"] {
        assert_eq!(redacted(&format!("{before}{token}")), format!("{before}[REDACTED]"));
    }
}

#[test]
fn how_and_where_a_secret_is_kept_is_no_secret() {
    for text in [
        "Password: PBKDF2 with 600k rounds",
        "password: Argon2id, secret: AES-256-GCM; token: OAuth2.0, password=PBKDF2-HMAC-SHA256.",
        "Token: 15-minute expiry, secret: base64-encoded, password: bcrypt(cost=12)",
        "Password: NIST-800-63B rules, so password=hash_password(raw)",
        "Use secret=settings.JWT_SECRET",
        "Use password=process.env.DB_PASSWORD, secret=JWT_SECRET and password=self.password.",
        "Use password=os.environ['DB_PASS'] or secret=getenv(\"APP_KEY\")",
    ] {
        assert_eq!(redacted(text), text);
    }
    for secret in ["sha256hunter", "aes9981", "top.secret", "app.Xk29fLq0", "BLUE_WHALE"] {
        assert_eq!(redacted(&format!("password={secret}")), "password=[REDACTED]");
    }
}

#[test]
fn settings_are_kept_and_secrets_under_the_same_names_are_not() {
    for text in [
        "credentials: 'include' must stay",
        r#"fetch(url, {credentials: "same-origin"})"#,
        "token: 'jwt', api_key: 'query', password: 'hashed', secret='none'",
        "Client(token=oauth2_access_token) with PASSWORD=$DB_PASSWORD_V2",
        "max_tokens=200_000 cache_key=user123",
        "reset password 9fceb02d0ae598e95dc970b74767f19372d61af8",
    ] {
        assert_eq!(redacted(text), text);
    }
    let mut secrets = made_up_secrets();
    secrets.extend(["admin:hunter", "hunter2"].map(String::from));
    for secret in secrets {
        for form in ["credentials: '§' must stay", "token=§", "api_key: \"§\""] {
            assert_eq!(redacted(&form.replace('§', &secret)), form.replace('§', MARK));
        }
    }
    assert_eq!(redacted("password: 'swordfish'"), "password: '[REDACTED]'");
    assert!(!is_secret_pair("credentials", "include"));
}

/// One secret of each usual alphabet.
fn made_up_secrets() -> Vec<String> {
    let lower: String = ('a'..='z').collect();
    let digits: String = ('0'..='9').collect();
    let letters = lower.to_uppercase() + &lower;
    let mut random = fastrand::Rng::with_seed(1);
    vec![
        draw(&mut random, &[&digits, "abcdef"]),
        draw(&mut random, &[&letters, &digits, "+/+/"]) + "==",
        draw(&mut random, &[&letters, &digits]),
        draw(&mut random, &[&letters]),
        draw(&mut random, &[&lower]),
        draw(&mut random, &[&letters, &digits, "!@#$%^&*"]),
    ]
}

fn draw(random: &mut fastrand::Rng, alphabets: &[&str]) -> String {
    let alphabet: Vec<char> = alphabets.concat().chars().collect();
    (0..28).filter_map(|_| random.choice(&alphabet)).collect()
}

/// Each line of `table` is a file's name and a line of that file.
fn cases(table: &str) -> impl Iterator<Item = (&str, &str)> {
    table.trim().lines().map(|case| case.trim().split_once(' ').unwrap())
}

#[test]
fn a_generated_value_is_found_and_redacted_in_each_syntax() {
    let table = r##"
        a.yaml password: §
        a.yaml - {name: API_TOKEN, value: "§"}
        a.yaml url: ${DB_PASSWORD:-§}
        credentials aws_secret_access_key = §
        .env STRIPE_KEY=§
        .env EMAIL_HOST_PASSWORD=§
        .env NEXT_AUTH_SECRET=§
        a.json {"body": "{\"password\":\"§\"}"}
        Dockerfile ENV API_TOKEN §
        a.sh deploy --api-key § --verbose
        a.sh curl -H "X-Api-Key: §" https://host/
        a.sh curl -u admin:§ https://host/
        a.sh mysql -u root -p§ shop
        a.xml <password>§</password>
        a.xml <add key="ApiKey" value="§" />
        a.md - **Password:** `§`
        a.go var signingKey []byte = []byte("§")
        a.ts const apiKey: string = "§";
        a.js const secret = process.env.JWT_SECRET || '§';
        a.rs const API_KEY: &'static str = "§";
        a.rs static SECRET: &[u8; 28] = b"§";
        a.rs env::var("API_KEY").unwrap_or_else(|_| "§".into())
        a.py app.config["SECRET_KEY"] = """§"""
        a.py os.getenv("API_KEY", "§")
        a.py # the old password: §
        a.java source.setPassword("§");
        a.cs Open("Server=db;Password=§;User Id=sa");
        a.c #define WIFI_PASS "§"
        a.php 'secret' => '§',
        a.yaml secret: &shared §
        a.conf requirepass §
        a.xml <password><![CDATA[§]]></password>
        a.md | Password | § |
        a.sql CREATE USER app IDENTIFIED BY '§';
        a.tsx <Map accessToken={"§"} />
        a.cs public string ApiSecret { get; set; } = "§";
        a.py get(url, auth=("admin", "§"))
        a.go sql.Open("mysql", "app:§@tcp(db)/shop")
        a.txt postgres://app:§@db:5432/shop"##;
    for (file, form) in cases(table) {
        for secret in made_up_secrets() {
            let line = form.replace('§', &secret);
            let found: Vec<_> =
                in_source_line(file, &line).into_iter().map(|(_, text)| text).collect();
            assert_eq!(found, [&secret], "{line}");
            assert!(!redacted(&line).contains(&secret), "{line}");
        }
    }
}

#[test]
fn each_secret_in_a_line_is_reported_once_with_its_kind() {
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    let password = "x9".repeat(8);
    let line = format!("TOKEN={token} DB_PASSWORD={password}");
    assert_eq!(in_source_line("run", &line), [("API token", &*token), (ASSIGNMENT, &*password)]);
    for (line, kind) in [
        (format!("id = AKIA{}", "QX".repeat(8)), "API token"),
        (format!("-----{} OPENSSH PRIVATE KEY-----", "BEGIN"), "private key"),
        (format!(r#""-----{} PRIVATE KEY-----\nMII{password}"#, "BEGIN"), "private key"),
        (format!("url: postgres://app:{}@db/x", "k7".repeat(4)), "password in a URL"),
        (format!("\"password\": \"{}\"", "P@ss_w0rd!".repeat(2)), ASSIGNMENT),
        (format!("DB_PASSWORD={}old", "a1b2c3d4e5f6"), ASSIGNMENT),
        (format!("DB_PASSWORD=Summer{}!", 2024), ASSIGNMENT),
        (format!("eyJ{}.eyJzdWIi.c2ln", "hbGciOiJIUzI1NiJ9"), "JWT"),
        (format!(r#""Authorization": "Basic {password}""#), "authorization header"),
        (format!("https://hooks.slack.com/services/T1/B2/{password}"), "webhook address"),
    ] {
        let kinds: Vec<_> =
            in_source_line("a.txt", &line).into_iter().map(|(kind, _)| kind).collect();
        assert_eq!(kinds, [kind], "{line}");
    }
}

#[test]
fn what_only_resembles_a_secret_passes_the_scan() {
    let table = r##"
        a.py Client(token=oauth2_access_token)
        a.md Client(token=oauth2_access_token, secret=base64Encoded2)
        a.txt password = request.form['password1']
        a.js const token = §;
        a.sh PASSWORD=$DB_PASSWORD_V2 TOKEN="${K8S_E2E_TOKEN}" SECRET=$s3Secret2
        a.bat set PASSWORD=%DB_PASSWORD_V2%
        a.yaml password: "{{vault_db2_pw}}"
        a.rb password = "v2-#{user.id}!"
        a.rb "http://localhost:#{@port}?code=#{@code}"
        a.py token = "%d,%d-%d,%d:%s"
        a.py token = r"[a-zA-Z0-9]{32}"
        a.env API_KEY=your-api-key-goes-here-123
        a.env TOKEN=ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
        a.env SECRET=0123456789abcdef0123456789abcdef
        a.env SECRET=aaaaaaaaaaaaaaaaaaaa
        a.ini aws_access_key_id = AKIAIOSFODNN7EXAMPLE
        a.ini aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY
        a.yaml private_key: /etc/ssl/§
        a.yaml secret: k8s-tls-v2.pem
        a.yaml password: $2b$12$§
        a.yaml token_sha256: §
        a.json {"nextPageToken": "§", "publicKey": "§", "commit": "§", "monkey": "§"}
        Podfile.lock AuthToken: §
        a.txt postgres://user:password@localhost:5432/db
        a.txt docker run -u 1000:1000 -p 8080:80 app
        a.go if strings.HasPrefix(pem, "-----BEGIN PRIVATE KEY-----") {"##;
    for (file, form) in cases(table) {
        let line = form.replace('§', &made_up_secrets()[2]);
        assert_eq!(in_source_line(file, &line), [], "{line}");
    }
}

/// A scan that read to the end of the line from each cue would take many minutes here.
#[test]
fn a_secret_is_found_at_the_end_of_a_long_line_full_of_cues() {
    let secret = &made_up_secrets()[2];
    let line = format!("{} password='{secret}'", "a.token=b.key;c://d:é;".repeat(20_000));
    assert_eq!(in_source_line("a.min.js", &line), [(ASSIGNMENT, &**secret)]);
}

#[test]
fn any_mix_of_cues_marks_and_wide_characters_is_safe_to_search() {
    let pieces = "password|token|Key|s|_|-|=|:| |\"|'|\\|\n|é|키|://|@|/|eyJ|.|ghp_|AKIA|$|{|}|(|;\
        |bearer | -u |-----BEGIN PRIVATE KEY-----|-----END |x9x9x9x9x9x9";
    let pieces: Vec<&str> = pieces.split('|').collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let text: String = (0..12).filter_map(|_| random.choice(&pieces).copied()).collect();
        let found = in_source_line("a.txt", &text);
        let kept = redacted(&text);
        assert!(found.is_empty() || kept.contains(MARK), "{text}");
        assert!(!is_secret_pair(&text, "true"), "{text}");
    }
}
