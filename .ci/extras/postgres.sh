# A crawl is pushed to a table.
start_postgres
serve_tutorial
cat > asynccrawl.toml <<'END'
[sinks.pg]
type = "postgres"
url = { env = "DATABASE_URL" }
END
asynccrawl crawl "$url" --push
sql "SELECT url FROM paragraphs WHERE text LIKE '%ROLLBACK TO%'" | expect tutorial-transactions.html
