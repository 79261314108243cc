"""The name in `ada.py`, bound to the C interface that ada-url's copy of the library exports."""

import os
from importlib.machinery import PathFinder
from importlib.util import find_spec

from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from posix.dlfcn cimport RTLD_LAZY, dlopen, dlsym

ctypedef struct String:
    const char* data
    size_t length

ctypedef void* (*Parse)(const char*, size_t, const char*, size_t) noexcept
ctypedef String (*Get)(void*) noexcept
ctypedef void (*Free)(void*) noexcept

extension = PathFinder.find_spec("_ada_wrapper", find_spec("ada_url").submodule_search_locations)
cdef void* library = dlopen(os.fsencode(extension.origin), RTLD_LAZY) if extension else NULL


cdef void* exported(str name) except NULL:
    cdef void* found = dlsym(library, name.encode()) if library else NULL
    if not found:
        raise ImportError(f"ada-url does not export {name}: install asynccrawl again")
    return found


cdef Parse parse_with_base = <Parse> exported("ada_parse_with_base")
cdef Get get_href = <Get> exported("ada_get_href")
cdef Free free_url = <Free> exported("ada_free")


def join_url(base, reference):
    cdef Py_ssize_t base_length, length
    cdef const char* base_bytes
    cdef const char* reference_bytes
    try:
        base_bytes = PyUnicode_AsUTF8AndSize(base, &base_length)
        reference_bytes = PyUnicode_AsUTF8AndSize(reference, &length)
    except UnicodeError:
        return None
    cdef void* url = parse_with_base(reference_bytes, length, base_bytes, base_length)
    cdef String href = get_href(url)  # empty if it is not valid
    try:
        return PyUnicode_DecodeUTF8(href.data, href.length, NULL) if href.length else None
    finally:
        free_url(url)
