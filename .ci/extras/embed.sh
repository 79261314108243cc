# The default model finds a page by its meaning, with none of the query's words.
serve_tutorial
asynccrawl crawl "$url"
asynccrawl train
asynccrawl search --mode vectors -n 1 --json "wiring cash between banks safely" | expect tutorial-transactions.html
