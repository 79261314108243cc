# A docsify site is an empty page until its script has run.
mkdir site
cp "$cache/docsify/node_modules/docsify/lib/docsify.min.js" site
echo '<!doctype html><title>Pumps</title><div id="app"></div><script src="docsify.min.js"></script>' > site/index.html
printf '# Pumps\n\nA centrifugal pump is primed by hand before its motor starts.\n' > site/README.md
serve site
asynccrawl crawl "$url"
asynccrawl export | expect "primed by hand"
