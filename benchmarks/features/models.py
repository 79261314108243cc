"""Reading scans and recordings, each beside the model that does it."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from importlib.util import find_spec

import pypdfium2

import asynccrawl
from asynccrawl import Crawler, Extraction, Transcription, Website
from asynccrawl.extraction.pdf import ocr
from benchmarks.features import documents
from benchmarks.features.inputs import Inputs, Missing
from benchmarks.features.interfaces import Case
from benchmarks.features.sources import crawl
from tests.support import speech

DPI = 200


def scans(inputs: Inputs, _: ExitStack) -> Iterator[Case]:
    if not (find_spec("rapidocr") and shutil.which("soffice")):
        raise Missing("it needs the ocr extra, and LibreOffice to write the pages")
    pdf = pypdfium2.PdfDocument(documents.file("pdf", 1))
    pictures = [pdf[number % len(pdf)].render(DPI / 72).to_pil() for number in range(inputs.size)]
    pictures[0].save(path := inputs.folder / "scan.pdf", resolution=DPI, save_all=True, append_images=pictures[1:])

    def floor() -> None:
        assert all(ocr.engine()(picture).txts for picture in pictures)

    def library(_: Crawler) -> None:
        assert "Handbook" in asynccrawl.extract(path.read_bytes(), settings=Extraction(ocr=True)).text

    ocr.engine()
    yield Case("read a scan", "RapidOCR on the pictures", floor, library, ["read", path, "--ocr"])


def recordings(inputs: Inputs, _: ExitStack) -> Iterator[Case]:
    if not (find_spec("faster_whisper") and shutil.which("espeak-ng")):
        raise Missing("it needs the media extra, and espeak-ng to speak")
    from faster_whisper import WhisperModel

    from asynccrawl.extraction.media.models import model_folder

    sentences = [f"The train to the coast leaves from platform {number + 2} at noon." for number in range(inputs.size)]
    speech.spoken(path := inputs.folder / "talk.webm", *sentences, pause=1)
    url, folder = inputs.publish(path), str(model_folder(speech.MODEL))

    def floor() -> None:
        model = WhisperModel(folder, device="cpu", compute_type="int8")
        assert list(model.transcribe(str(path), vad_filter=True, condition_on_previous_text=False)[0])

    yield Case(
        "transcribe",
        "faster-whisper on the file",
        floor,
        partial(crawl, Website(url, media=True, transcription=Transcription(model=speech.MODEL)), 1),
        ["crawl", url, "--media", "--media-model", speech.MODEL],
    )
