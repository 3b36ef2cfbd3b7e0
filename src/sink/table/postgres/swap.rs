//! Putting a staging table in a table's place, in one transaction.

use super::{LONGEST_NAME, oid};
use crate::db::Dialect;
use crate::db::postgres::Postgres;
use crate::error::Result;
use crate::model::Value;
use crate::sink::table::database::{Database, Name, Swap};

/// A constraint or an index that is built under a passing name, since the old table still has its own.
struct Part {
    /// Quoted. A new key has none yet.
    name: Option<String>,
    /// What follows the name in ADD CONSTRAINT, or the table in CREATE INDEX.
    definition: String,
    /// `CONSTRAINT`, `INDEX` or `UNIQUE INDEX`.
    kind: String,
}

pub(super) fn would_lose(db: &mut dyn Database, table: &Name) -> Result<Vec<String>> {
    let table = oid(table);
    db.texts(&format!(
        "SELECT pg_describe_object(classid, objid, 0) FROM pg_depend \
             WHERE refclassid = 'pg_class'::regclass AND refobjid = {table} \
             AND classid NOT IN ('pg_type'::regclass, 'pg_attrdef'::regclass) \
             AND NOT EXISTS (SELECT FROM pg_class WHERE classid = tableoid AND oid = objid AND relkind IN ('i', 't')) \
             AND NOT EXISTS (SELECT FROM pg_constraint WHERE classid = tableoid AND oid = objid AND contype IN ('p', 'u', 'x', 'n')) \
         UNION ALL SELECT pg_describe_object(classid, objid, objsubid) FROM pg_depend JOIN pg_class c ON refobjid = reltype \
             WHERE refclassid = 'pg_type'::regclass AND c.oid = {table} AND deptype = 'n' \
         UNION ALL SELECT 'its place among the partitions or children of a table' FROM pg_inherits WHERE inhrelid = {table} \
         UNION ALL SELECT 'its partitioning or row security' FROM pg_class WHERE oid = {table} AND (relkind <> 'r' OR relrowsecurity) \
         UNION ALL SELECT 'the grants on its column ' || attname FROM pg_attribute \
             WHERE attrelid = {table} AND cardinality(attacl) > 0 AND NOT attisdropped"
    ))
}

pub(super) fn swap(db: &mut dyn Database, Swap { staging, table, old, key }: &Swap) -> Result<()> {
    let (staged, own) = (staging.sql(&Postgres), table.sql(&Postgres));
    let passing_name = |place: usize| staging.sibling(&format!("{}_{place}", staging.name));
    db.execute("BEGIN")?;
    db.execute(&format!("ALTER TABLE {staged} RESET (autovacuum_enabled)"))?;
    // The slow part comes before any reader is kept waiting.
    let mut parts = Vec::new();
    if let Some(key) = key.sql(&Postgres) {
        db.execute(&format!("ALTER TABLE {staged} ADD CONSTRAINT {} {key}", Postgres.quote(&passing_name(0).name)))?;
        // Read back, so that it is spelt as the old table's are.
        parts.extend(parts_of(db, staging)?.into_iter().map(|part| Part { name: None, ..part }));
    }
    if old.is_some() {
        // Keeps new indexes and triggers out, and lets readers and writers go on.
        db.execute(&format!("LOCK TABLE {own} IN SHARE UPDATE EXCLUSIVE MODE"))?;
        for mut part in parts_of(db, table)? {
            if let Some(key) = parts.first_mut().filter(|key| key.name.is_none() && key.definition == part.definition) {
                key.name = part.name;
                continue;
            }
            if parts.first().is_some_and(|key| key.definition.starts_with("PRIMARY KEY")) && part.is_constraint() {
                part.definition = part.definition.replacen("PRIMARY KEY", "UNIQUE", 1);
            }
            part.build(db, &staged, &passing_name(parts.len()))?;
            parts.push(part);
        }
        copy_rights(db, table, staging)?;
        db.execute(&format!("DROP TABLE {own}"))?;
    }

    db.execute(&format!("ALTER TABLE {staged} RENAME TO {}", Postgres.quote(&table.name)))?;
    // Backwards, so that a new key comes last and takes no name that is needed. A constraint follows its index.
    for (place, part) in parts.into_iter().enumerate().rev() {
        if let Some(name) = part.name.map_or_else(|| usual_key_name(db, table), |name| Ok(Some(name)))? {
            db.execute(&format!("ALTER INDEX {} RENAME TO {name}", passing_name(place).sql(&Postgres)))?;
        }
    }
    db.execute("COMMIT")
}

impl Part {
    fn is_constraint(&self) -> bool {
        self.kind == "CONSTRAINT"
    }

    fn build(&self, db: &mut dyn Database, table: &str, name: &Name) -> Result<()> {
        let (Self { kind, definition, .. }, name) = (self, Postgres.quote(&name.name));
        let statement = if self.is_constraint() {
            format!("ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")
        } else {
            format!("CREATE {kind} {name} ON {table} {definition}")
        };
        let own_name = self.name.as_deref().unwrap_or_default();
        db.execute(&statement).map_err(|error| error.within(format!("cannot keep the index {own_name}")))
    }
}

fn parts_of(db: &mut dyn Database, table: &Name) -> Result<Vec<Part>> {
    let (table, schema, name) = (oid(table), Postgres::text(&table.schema), Postgres::text(&table.name));
    let rows = db.fetch(&format!(
        "SELECT quote_ident(conname), pg_get_constraintdef(oid), 'CONSTRAINT' FROM pg_constraint \
             WHERE conrelid = {table} AND contype IN ('p', 'u', 'x') \
         UNION ALL SELECT quote_ident(relname), \
             substr(pg_get_indexdef(indexrelid), 1 + length(format('CREATE %s %I ON %I.%I ', kind, relname, {schema}, {name}))), kind \
             FROM pg_index JOIN pg_class ON oid = indexrelid, concat(CASE WHEN indisunique THEN 'UNIQUE ' END, 'INDEX') kind \
             WHERE indrelid = {table} AND indexrelid NOT IN (SELECT conindid FROM pg_constraint)"
    ))?;
    let part = |row: &Vec<Value>| Part {
        name: Some(row[0].to_string()),
        definition: row[1].to_string(),
        kind: row[2].to_string(),
    };
    Ok(rows.iter().map(part).collect())
}

/// The grants, the comment and the owner. Default privileges may have given the staging table more.
fn copy_rights(db: &mut dyn Database, from: &Name, to: &Name) -> Result<()> {
    const GRANTEE: &str = "CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END";
    let (old, new, name) = (oid(from), oid(to), Postgres::text(&to.sql(&Postgres)));
    for select in [
        format!(
            "SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', {name}, {GRANTEE}) \
             FROM pg_class, aclexplode(relacl) WHERE oid = {new} AND grantee <> relowner"
        ),
        format!("SELECT format('COMMENT ON TABLE %s IS %L', {name}, obj_description({old}, 'pg_class'))"),
        format!(
            "SELECT format('ALTER TABLE %s OWNER TO %s', {name}, relowner::regrole) FROM pg_class WHERE oid = {old}"
        ),
        format!(
            "SELECT format('GRANT %s ON %s TO %s%s', privilege_type, {name}, {GRANTEE}, \
             CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END) FROM pg_class, aclexplode(relacl) WHERE oid = {old}"
        ),
    ] {
        db.texts(&select)?.iter().try_for_each(|statement| db.execute(statement))?;
    }
    Ok(())
}

/// Quoted; none if it is taken or too long.
fn usual_key_name(db: &mut dyn Database, table: &Name) -> Result<Option<String>> {
    let usual = table.sibling(&format!("{}_pkey", table.name));
    let holders = db.texts(&format!("SELECT to_regclass({})::text", Postgres::text(&usual.sql(&Postgres))))?;
    Ok((holders.is_empty() && usual.name.len() <= LONGEST_NAME).then(|| Postgres.quote(&usual.name)))
}
