# A picture of a page is read.
mkdir site
echo '<title>Scans</title><p>The scan of the week: <a href="scan.pdf">read it</a>.</p>' > site/index.html
python - <<'PYTHON'
from PIL import Image, ImageDraw

page = Image.new("L", (1000, 300), "white")
ImageDraw.Draw(page).text((60, 100), "The relief valve opens at nine bar.", font_size=40)
page.save("site/scan.pdf", resolution=200)
PYTHON
serve site
asynccrawl crawl "$url" --ocr
asynccrawl export | expect "relief valve"
