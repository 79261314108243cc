# A page's recording is transcribed.
mkdir site
espeak-ng -v en-us -s 135 -w site/talk.wav "Good morning, and we are going to the garden."
echo '<title>Talks</title><p>The talk of the week.</p><audio src="talk.wav"></audio>' > site/index.html
serve site
asynccrawl crawl "$url" --media --media-model openai/whisper-tiny
asynccrawl export | expect "going to the garden"
