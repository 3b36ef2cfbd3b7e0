//! One test's database on a server.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use super::{Engine, Row, Server};

pub struct Database {
    pub server: Arc<Server>,
    /// Also the name of its own user, who may only SELECT and needs no password.
    pub name: String,
}

impl Database {
    pub fn new(server: Arc<Server>) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let name = format!("test{}", COUNT.fetch_add(1, Ordering::Relaxed));
        let grant = server.engine.either(
            format!("\\c {name}\nALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO {name}; ALTER DEFAULT PRIVILEGES GRANT USAGE ON SCHEMAS TO {name}"),
            format!("GRANT SELECT ON {name}.* TO {name}"),
        );
        server.execute(&format!("CREATE DATABASE {name}; CREATE USER {name};\n{grant}"));
        Self { server, name }
    }

    pub fn url(&self) -> String {
        self.url_at(self.server.port)
    }

    /// Through a proxy.
    pub fn url_at(&self, port: u16) -> String {
        format!("{}://{name}@127.0.0.1:{port}/{name}", self.server.engine.either("postgres", "mysql"), name = self.name)
    }

    #[track_caller]
    pub fn query(&self, sql: &str) -> Vec<Row> {
        self.server.query(&self.name, sql)
    }

    /// The server's ids of its user's connections.
    pub fn connections(&self) -> Vec<String> {
        let select = self.server.engine.either(
            "SELECT pid FROM pg_stat_activity WHERE usename = current_database()",
            "SELECT id FROM information_schema.processlist WHERE user = database()",
        );
        self.query(select).concat().into_iter().flatten().collect()
    }

    /// `ALTER USER` on its own user.
    pub fn alter_user(&self, change: &str) {
        self.server.execute(&format!("ALTER USER {} {change}", self.name));
    }

    pub fn kill_connections(&self) {
        let ids = self.connections();
        assert!(!ids.is_empty(), "there is no connection to kill");
        let kill = |id| match self.server.engine {
            Engine::Postgres => format!("SELECT pg_terminate_backend({id});"),
            _ => format!("KILL {id};"),
        };
        self.query(&ids.iter().map(kill).collect::<String>());
    }
}
