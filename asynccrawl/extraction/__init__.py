from asynccrawl.extraction import compiled

__path__.insert(0, str(compiled.FOLDER))
