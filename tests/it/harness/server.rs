//! A PostgreSQL or MariaDB server in a temporary folder.

use std::fs;
use std::io::{Read, Seek, Write};
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock};

use super::{Engine, Row, wait_until};

/// Starts the server at one line of input, and stops it with the signal that the next one names.
/// The input ends when the tests do, however they die, and then the server and its folder go.
const KEEPER: &str = r#"
    last=$1; shift; trap '' PIPE
    while read -r _; do
        "$@" >>log 2>&1 &
        read -r signal || signal=$last
        kill -s "$signal" $!; wait; echo
    done
    rm -rf "$PWD""#;
/// Members of the last three roles must log in that way. Everyone else is trusted.
const POSTGRES_LOGINS: &str = "
    local all all trust
    host all +by_scram 127.0.0.1/32 scram-sha-256
    host all +by_md5 127.0.0.1/32 md5
    host all +by_password 127.0.0.1/32 password
    host all all 127.0.0.1/32 trust";
/// Standard quotes and `||`, so that one statement serves all engines.
const MYSQL_SESSION: &str = "--init-command=SET sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT,STRICT_ALL_TABLES', \
    max_recursive_iterations = 10000000, time_zone = '+00:00'";
/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Server {
    pub engine: Engine,
    pub port: u16,
    folder: PathBuf,
    keeper: Mutex<Child>,
}

impl Server {
    /// The one for all tests that leave the server itself alone.
    pub fn shared(engine: Engine) -> Arc<Self> {
        static SERVERS: [OnceLock<Arc<Server>>; 2] = [const { OnceLock::new() }; 2];
        SERVERS[engine.either(0, 1)].get_or_init(|| Self::private(engine)).clone()
    }

    pub fn private(engine: Engine) -> Arc<Self> {
        let (temporary, port) = (tempfile::tempdir().unwrap(), free_port());
        let folder = temporary.path();
        hand_over(folder);
        let at = folder.display();
        let small =
            format!("--no-defaults --datadir={at}/data --innodb-log-file-size=16M --innodb-flush-method=nosync");
        let install = engine.either(
            "initdb -D data -U postgres -E UTF8 --no-locale --no-sync".to_owned(),
            format!("mariadb-install-db {small} --auth-root-authentication-method=normal --skip-test-db"),
        );
        let (program, arguments) = install.split_once(' ').unwrap();
        let installed = as_owner(program, folder).args(arguments.split(' ')).output().unwrap();
        assert!(installed.status.success(), "{install}: {installed:?}");

        // The time zones are not UTC, so that a client that relies on the default is found out.
        let options = engine.either(
            format!("-D data -h 127.0.0.1 -p {port} -k {at} -F -N 300 -c timezone=Asia/Kathmandu -c autovacuum=off"),
            format!(
                "--defaults-file={at}/my.cnf {} --bind-address=127.0.0.1 --port={port} --socket={at}/socket \
                 --skip-name-resolve --default-time-zone=+05:45 --character-set-server=utf8mb4 \
                 --innodb-flush-log-at-trx-commit=0 --max-allowed-packet=64M --plugin-load-add=auth_ed25519",
                small.trim_start_matches("--no-defaults ")
            ),
        );
        let mut keeper = as_owner("sh", folder);
        keeper.args(["-c", KEEPER, "keeper", engine.either("QUIT", "KILL")]);
        keeper.arg(find(engine.either("postgres", "mariadbd")).unwrap()).args(options.split(' '));
        // In a group of its own, Ctrl-C does not end it before it has cleaned up.
        keeper.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let keeper = Mutex::new(keeper.spawn().unwrap());
        let server = Self { engine, port, folder: temporary.keep(), keeper };
        if engine == Engine::Postgres {
            server.write("data/pg_hba.conf", POSTGRES_LOGINS);
        }
        server.start("");
        if engine == Engine::Postgres {
            server.execute("CREATE ROLE by_scram; CREATE ROLE by_md5; CREATE ROLE by_password");
        }
        Arc::new(server)
    }

    /// With these lines as its configuration file.
    pub fn start(&self, settings: &str) {
        match self.engine {
            Engine::Postgres => self.write("data/postgresql.conf", settings),
            _ => self.write("my.cnf", format!("[mariadbd]\n{settings}\n")),
        };
        writeln!(self.keeper.lock().unwrap().stdin.as_ref().unwrap()).unwrap();
        wait_until(|| {
            let log = fs::read_to_string(self.folder.join("log")).unwrap_or_default();
            assert!(!log.contains("Aborting") && !log.contains("FATAL:  could not"), "{log}");
            self.ask(self.own_database(), "SELECT 1").is_ok()
        });
    }

    /// As an administrator would, without waiting for the clients to leave.
    pub fn stop(&self) {
        let mut keeper = self.keeper.lock().unwrap();
        writeln!(keeper.stdin.as_ref().unwrap(), "{}", self.engine.either("INT", "TERM")).unwrap();
        keeper.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        fs::remove_file(self.folder.join("log")).unwrap();
    }

    /// A file in its folder that only the server may read.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.folder.join(name);
        fs::write(&path, content).unwrap();
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o600)).unwrap();
        hand_over(&path);
        path.display().to_string()
    }

    /// What a client takes to find its Unix socket: PostgreSQL's folder, or MariaDB's file.
    pub fn socket(&self) -> String {
        format!("{}{}", self.folder.display(), self.engine.either("", "/socket"))
    }

    #[track_caller]
    pub fn execute(&self, sql: &str) {
        self.query(self.own_database(), sql);
    }

    /// As the administrator, through the server's own client. MariaDB's prints the text `NULL` like NULL.
    #[track_caller]
    pub fn query(&self, database: &str, sql: &str) -> Vec<Row> {
        let text = match self.ask(database, sql) {
            Ok(text) => text,
            Err(problem) => panic!("{problem}\n{sql}"),
        };
        match self.engine {
            Engine::Postgres => {
                let cell = |cell: &str| (cell != "\x1d").then(|| cell.to_owned());
                text.split_terminator('\0').map(|line| line.split('\x1f').map(cell).collect()).collect()
            }
            _ => {
                let line = |line| super::reader::tsv_line(line).into_iter().map(|cell| cell.filter(|c| c != "NULL"));
                text.split_terminator('\n').map(|text| line(text).collect()).collect()
            }
        }
    }

    fn own_database(&self) -> &'static str {
        self.engine.either("postgres", "mysql")
    }

    fn ask(&self, database: &str, sql: &str) -> Result<String, String> {
        let mut client = Command::new(find(self.engine.either("psql", "mariadb")).unwrap());
        client.env_clear();
        if self.engine == Engine::Postgres {
            client.args(["-XqAt0", "-F\x1f", "-Pnull=\x1d", "-vON_ERROR_STOP=1", "-Upostgres", "-h", &self.socket()]);
            client.args(["-p", &self.port.to_string()]).env("PGTZ", "UTC").env("PGCLIENTENCODING", "UTF8");
        } else {
            client.args(["--no-defaults", "-BN", "-uroot", "--default-character-set=utf8mb4", MYSQL_SESSION]);
            client.args(["--max-allowed-packet=64M", "-S", &self.socket()]);
        }
        let mut input = tempfile::tempfile().unwrap();
        input.write_all(sql.as_bytes()).and_then(|()| input.rewind()).unwrap();
        let output = client.arg(database).stdin(input).output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes its input.
        let _ = self.keeper.get_mut().map(Child::wait);
    }
}

/// Debian keeps the servers off a user's path, and puts a slow wrapper for `psql` on it.
pub(super) fn find(program: &str) -> Option<PathBuf> {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let newest = versions.map(|version| version.path().join("bin")).filter(|bin| bin.join("initdb").exists()).max();
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = newest.into_iter().chain(std::env::split_paths(&path)).chain(["/usr/sbin".into()]);
    folders.map(|folder| folder.join(program)).find(|file| file.is_file())
}

fn as_owner(program: &str, folder: &Path) -> Command {
    let mut command = Command::new(find(program).unwrap());
    command.current_dir(folder).env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("TMPDIR", folder);
    if rustix::process::geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}

fn hand_over(path: &Path) {
    if rustix::process::geteuid().is_root() {
        std::os::unix::fs::chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
    }
}

/// Below those that the system hands out, so that no client takes it while the server is down.
fn free_port() -> u16 {
    let ports = std::iter::repeat_with(|| fastrand::u16(12_000..32_000));
    ports.into_iter().find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()).unwrap()
}
