# The rows of a PostgreSQL table become documents.
start_postgres
sql "CREATE TABLE settings AS SELECT name AS id, short_desc FROM pg_settings; ALTER TABLE settings ADD PRIMARY KEY (id)"
cat > asynccrawl.toml <<'END'
[sources.settings]
type = "sql"
database = { env = "DATABASE_URL" }
tables = [{ name = "settings", title = "id", text = "short_desc" }]
END
asynccrawl crawl
asynccrawl export --include-restricted | expect "Starts the autovacuum subprocess"
