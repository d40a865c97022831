//! Measures the secret scan: how many made-up secrets it finds, and what it reports in real code.
//!
//! Usage: `cargo bench --bench secrets [-- FOLDER...]`. An alarm is printed as its place and kind,
//! never as its text.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use ghost_runtime::patterns::secrets::in_source_line;

const SEED: u64 = 1;
const SAMPLES: usize = 200;

const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const DIGITS: &str = "0123456789";

/// Each sort of secret has a name, an alphabet, a length and an ending.
const SORTS: [(&str, &[&str], usize, &str); 9] = [
    ("hex, 32", &[DIGITS, "abcdef"], 32, ""),
    ("base64, 44", &[LETTERS, DIGITS, "+/"], 43, "="),
    ("base64url, 32", &[LETTERS, DIGITS, "-_"], 32, ""),
    ("alphanumeric, 24", &[LETTERS, DIGITS], 24, ""),
    ("alphanumeric, 12", &[LETTERS, DIGITS], 12, ""),
    ("letters, 20", &[LETTERS], 20, ""),
    ("lower-case letters, 20", &[LETTERS.split_at(26).0], 20, ""),
    ("with symbols, 16", &[LETTERS, DIGITS, "!@#$%^&*"], 16, ""),
    ("with any punctuation, 20", &[LETTERS, DIGITS, "!@#$%^&*()[]{}<>-_=+,.;:?/|~"], 20, ""),
];

/// The forms that the rules were tuned on. Each line is a file's name and a line of that file, with
/// `§` in place of the secret.
const TUNED: &str = r#"
a.yaml password: §
a.yaml   client_secret: "§"
a.yaml       - POSTGRES_PASSWORD=§
a.yaml   - {name: API_TOKEN, value: "§"}
a.yaml   DB_PASSWORD: ${DB_PASSWORD:-§}
a.toml api_key = '§'
credentials aws_secret_access_key = §
a.ini pwd=§
a.json   "accessToken": "§",
a.json {"body": "{\"password\":\"§\"}"}
.env SECRET_KEY_BASE=§
.env STRIPE_KEY=§
.npmrc //registry.npmjs.org/:_authToken=§
.netrc machine host login me password §
a.sh export GITHUB_TOKEN="§"
a.sh PGPASSWORD=§ psql -h db
a.sh deploy --api-key § --verbose
a.sh deploy --password=§
a.sh curl -H "X-Api-Key: §" https://host/
a.sh curl -u admin:§ https://host/
a.sh mysql -u root -p§ shop
Makefile API_TOKEN ?= §
Dockerfile ENV API_TOKEN §
Dockerfile ARG NPM_TOKEN=§
a.properties spring.datasource.password=§
a.xml <password>§</password>
a.xml <add key="ApiKey" value="§" />
a.xml <string name="maps_api_key">§</string>
a.tf   master_password = "§"
a.go apiKey := "§"
a.go var signingKey = []byte("§")
a.go const apiToken string = "§"
a.ts const apiKey: string = "§";
a.js const secret = process.env.JWT_SECRET || '§';
a.js headers: { 'x-api-key': `§` },
a.rs const API_KEY: &'static str = "§";
a.rs let token = String::from("§");
a.rs let key = env::var("API_KEY").unwrap_or_else(|_| "§".into());
a.md - **Password:** `§`
a.py password: Optional[str] = "§"
a.py app.config["SECRET_KEY"] = "§"
a.py client = Client(user="me", token="§")
a.py key = os.getenv("API_KEY", "§")
a.py key = config("API_KEY", default="§")
a.py if password == "§":
a.java private static final String DB_PASSWORD = "§";
a.java source.setPassword("§");
a.kt val apiKey: String = "§"
a.swift let clientSecret: String = "§"
a.cs var link = "Server=db;User Id=sa;Password=§;Encrypt=true";
a.c #define WIFI_PASS "§"
a.c static const char api_key[] = "§";
a.rb :password => '§',
a.php 'secret' => '§',
a.php define('DB_PASSWORD', '§');
a.sql CREATE USER app WITH PASSWORD '§';
a.txt postgres://app:§@db:5432/shop
a.md https://host/v1?api_key=§&page=2
a.yml     MYSQL_ROOT_PASSWORD: '§'  # rotate monthly
a.yml   ansible_become_pass: §
a.yml     args: ["--auth-token", "§"]
a.yml   webhook_secret: &hook §
a.json {"auths":{"registry":{"auth":"§"}}}
a.json   "Default": "Host=db;Username=app;Password=§"
a.toml registry = { index = "main", token = "§" }
a.cfg smtp_password : §
a.conf requirepass §
a.conf proxy_set_header X-Auth-Token "§";
.env.local export MAILGUN_APIKEY='§'
a.fish set -gx OPENAI_API_KEY §
a.ps1 $env:CLIENT_SECRET = "§"
a.ps1 $password = ConvertTo-SecureString "§" -AsPlainText -Force
a.bat set "DB_PASSWORD=§"
a.sh docker run -e REDIS_PASSWORD=§ redis
a.sh kubectl create secret generic db --from-literal=password=§
a.sh aws configure set aws_secret_access_key §
a.sh java -Djavax.net.ssl.keyStorePassword=§ -jar app.jar
a.sh redis-cli -h cache -a §
a.http Authorization: Bearer §
a.gradle storePassword '§'
a.xml <property name="hibernate.connection.password">§</property>
a.plist <key>API_KEY</key><string>§</string>
a.tf variable "db_password" { default = "§" }
a.go req.Header.Set("X-Auth-Token", "§")
a.go cfg := Config{User: "app", Password: "§"}
a.go db, err := sql.Open("mysql", "app:§@tcp(db:3306)/shop")
a.ts private readonly clientSecret?: string = '§';
a.tsx <Map accessToken={"§"} />
a.js const token = options.token ?? "§";
a.js jwt.sign(payload, "§");
a.rs password: Some("§".to_owned()),
a.py SECRET_KEY: Final[bytes] = b"§"
a.py os.environ.setdefault("SLACK_SIGNING_SECRET", "§")
a.py requests.get(url, auth=("admin", "§"))
a.java props.put("sasl.password", "§");
a.java char[] passphrase = "§".toCharArray();
a.kt val headers = mapOf("api_key" to "§")
a.swift request.setValue("§", forHTTPHeaderField: "X-API-Key")
a.cs public string ApiSecret { get; set; } = "§";
a.cpp const std::string kAuthToken{"§"};
a.dart static const String apiKey = '§';
a.rb ENV["API_TOKEN"] ||= "§"
a.php $this->apiKey = env('API_KEY', '§');
a.exs secret_key_base: "§",
a.R api_key <- "§"
a.sql CREATE USER 'app'@'%' IDENTIFIED BY '§';
a.md | Password | § |
a.txt The admin password is §
values.yaml   adminPassword: §
ci.yml       SONAR_TOKEN: "§"
a.yml   - key: SESSION_SECRET, value: §
a.yml     command: redis-server --requirepass §
a.yml     value: §
a.json   "private_key_passphrase" : "§"
a.json   "headers": [["X-Access-Token", "§"]],
a.ipynb     "openai.api_key = \"§\"\n",
a.toml auth.client-secret = "§"
my.cnf password	= §
a.conf ldap_default_authtok = §
a.conf PrivateKey = §
a.service Environment="GRAFANA_API_TOKEN=§"
.envrc export TWILIO_AUTH_TOKEN=§ # staging
.pgpass db:5432:shop:app:§
Dockerfile ENV APP_ENV=prod JWT_SECRET="§"
a.sh readonly VAULT_TOKEN='§'
a.sh helm install db ./chart --set auth.rootPassword=§
a.sh curl -d "grant_type=client_credentials&client_secret=§" https://host/
a.sh git clone https://oauth2:§@host/team/app.git
a.sh openssl pkcs12 -export -passout pass:§
a.sh echo § | docker login --password-stdin
a.properties signing.keyPassword: §
a.xml <Resource name="jdbc/shop" username="app" password="§"/>
a.xml <meta-data android:name="com.maps.API_KEY" android:value="§"/>
a.config connectionString="AccountName=shop;AccountKey=§;EndpointSuffix=core"
a.tfvars cloudflare_api_token   = "§"
a.go 	SessionSecret = `§`
a.go flag.StringVar(&token, "token", "§", "the API token")
a.ts export const config = { auth: { user: 'app', pass: '§' } } as const;
a.js localStorage.setItem('refreshToken', '§');
a.js axios.defaults.headers.common['Authorization'] = 'Token §';
a.rs static WEBHOOK_SECRET: &[u8; 32] = b"§";
a.rs let client = Client::builder().api_key("§").build()?;
a.py def connect(host, passwd='§'):
a.py parser.add_argument("--token", default="§")
a.py smtp.login("me", "§")
a.java @Value("${jwt.secret:§}")
a.kt private const val CLIENT_SECRET = "§"
a.scala val dbPassword: Option[String] = Some("§")
a.swift static let appSecret = "§"
a.m NSString *const kApiKey = @"§";
a.cs builder.Configuration["Jwt:Key"] ?? "§"
a.ino const char* password = "§";
a.rb config.api_secret = ENV.fetch("API_SECRET") { "§" }
a.php $config['smtp_pass'] = '§';
a.pl my $passwd = '§';
a.lua local api_token = "§"
a.clj {:api-key "§"}
a.html <input type="hidden" name="access_key" value="§">
"#;

/// Forms that were written after the tuning, and did not change the rules.
const HELD_OUT: &str = r#"
a.yml   bind_password: "§" # LDAP
a.yml     - "KEYCLOAK_ADMIN_PASSWORD=§"
a.yml   encryptionKey: §
a.yml   broker_url: amqp://worker:§@queue:5672//
a.json   "ClientSecret": "§",
a.json   "env": { "BRAVE_API_KEY": "§" }
a.json5   botToken: '§',
a.toml SENDGRID_KEY = "§"
.pypirc password = §
a.ini db.pass="§"
a.conf psk="§"
a.conf rpcpassword=§
.env.production NEXTAUTH_SECRET=§
.env HASH_SALT=§
Dockerfile RUN API_KEY=§ ./fetch.sh
Jenkinsfile withEnv(['DEPLOY_TOKEN=§']) {
a.sh : "${ADMIN_PASSWORD:=§}"
a.sh wget --http-user=me --http-password=§ https://host/
a.sh heroku config:set SECRET_KEY=§
a.sh keytool -genkey -storepass § -alias app
a.sh curl --header 'PRIVATE-TOKEN: §' https://host/
a.ps1 Connect-Service -ApiKey '§'
a.properties db.url=jdbc:mysql://db/shop?user=app&password=§
a.xml <server><id>main</id><passphrase>§</passphrase></server>
a.xml <entry key="mail.password">§</entry>
a.tf   secret_string = "§"
a.go os.Setenv("AWS_SECRET_ACCESS_KEY", "§")
a.go req.SetBasicAuth("admin", "§")
a.go user, password := "admin", "§"
a.ts const ACCESS_TOKEN: Readonly<string> = "§";
a.ts new Stripe("§", { apiVersion });
a.js app.use(session({ secret: '§', resave: false }));
a.js const { API_KEY = "§" } = process.env;
a.rs pub const DB_PASSWORD: &str = r"§";
a.rs .bearer_auth("§")
a.py     'PASSWORD': '§',
a.py api_key: SecretStr = Field(default="§")
a.py self._client_secret = kwargs.pop("client_secret", "§")
a.java String token = System.getProperty("token", "§");
a.java DriverManager.getConnection(url, "app", "§");
a.kts buildConfigField("String", "API_KEY", "\"§\"")
a.swift private let accessToken: String? = "§"
a.cs private const string Password = @"§";
a.vb Dim apiKey As String = "§"
a.cpp std::string password("§");
a.rb http_basic_authenticate_with name: "admin", password: "§"
a.php const API_SECRET = '§';
a.php putenv('MAIL_PASSWORD=§');
a.sql ALTER ROLE app WITH LOGIN ENCRYPTED PASSWORD '§';
a.md Set `API_TOKEN` to `§`.
"#;

fn main() {
    print_recall("tuned forms", TUNED);
    print_recall("held-out forms", HELD_OUT);
    for folder in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        print_alarms(Path::new(&folder));
    }
}

fn print_recall(title: &str, forms: &str) {
    let forms: Vec<_> = forms.lines().filter_map(|line| line.split_once(' ')).collect();
    let mut random = fastrand::Rng::with_seed(SEED);
    let mut found_by_form = vec![0; forms.len()];
    println!("Recall on {} {title}, {SAMPLES} secrets of each sort in each:", forms.len());
    for (sort, alphabet, length, ending) in SORTS {
        let alphabet: Vec<char> = alphabet.concat().chars().collect();
        let mut found = 0;
        for ((file, form), found_in_form) in forms.iter().zip(&mut found_by_form) {
            for _ in 0..SAMPLES {
                let secret: String = (0..length).filter_map(|_| random.choice(&alphabet)).collect();
                let line = form.replace('§', &(secret + ending));
                if !in_source_line(file, &line).is_empty() {
                    found += 1;
                    *found_in_form += 1;
                }
            }
        }
        println!("  {:5.1}%  {sort}", percent(found, forms.len()));
    }
    println!("  {:5.1}%  all", percent(found_by_form.iter().sum(), forms.len() * SORTS.len()));
    for ((file, form), found) in forms.iter().zip(found_by_form) {
        if percent(found, SORTS.len()) < 90.0 {
            println!("  only {:.0}% in {file}: {form}", percent(found, SORTS.len()));
        }
    }
}

/// The share that `found` is of `groups` groups of samples.
fn percent(found: usize, groups: usize) -> f64 {
    100.0 * found as f64 / (groups * SAMPLES) as f64
}

fn print_alarms(folder: &Path) {
    let mut lines = 0;
    let mut bytes = 0;
    let mut alarms = 0;
    let mut time = Duration::ZERO;
    for path in files_below(folder) {
        // Only text is scanned.
        let Ok(text) = std::fs::read_to_string(&path) else { continue };
        if text.contains('\0') {
            continue;
        }

        let name = path.to_string_lossy().replace('\\', "/");
        let started = Instant::now();
        let mut found = Vec::new();
        for (number, line) in (1..).zip(text.lines()) {
            if let Some((kind, _)) = in_source_line(&name, line).first() {
                found.push((number, *kind));
            }
        }
        time += started.elapsed();
        for (number, kind) in &found {
            println!("{name}:{number} ({kind})");
        }
        lines += text.lines().count();
        bytes += text.len();
        alarms += found.len();
    }
    println!(
        "{}: {lines} lines, {alarms} with an alarm ({:.1} per million), {:.0} MB at {:.0} MB/s",
        folder.display(),
        1e6 * alarms as f64 / lines.max(1) as f64,
        bytes as f64 / 1e6,
        bytes as f64 / 1e6 / time.as_secs_f64(),
    );
}

/// The plain files below `folder`, in order. Links are not followed, and `.git` and whatever
/// cannot be listed are left out.
fn files_below(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.file_type() {
            Ok(kind) if kind.is_file() => files.push(entry.path()),
            Ok(kind) if kind.is_dir() && entry.file_name() != ".git" => {
                files.extend(files_below(&entry.path()))
            }
            _ => {}
        }
    }
    files.sort();
    files
}
