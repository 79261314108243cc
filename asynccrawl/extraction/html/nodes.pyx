"""The names of `nodes.py`, bound to the functions that selectolax's copy of lexbor exports."""

import os

from selectolax import lexbor

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.unicode cimport (
    PyUnicode_4BYTE_KIND,
    PyUnicode_AsUCS4,
    PyUnicode_AsUTF8AndSize,
    PyUnicode_DecodeUTF8,
    PyUnicode_FromKindAndData,
    PyUnicode_New,
)
from libc.stdint cimport uint64_t
from libc.string cimport memcmp, memcpy, memset
from posix.dlfcn cimport RTLD_LAZY, dlopen, dlsym

cdef extern from *:
    bint PyUnicode_IS_ASCII(object text)
    int lowest_bit "__builtin_ctz" (unsigned int bits)

ctypedef int (*Type)(Node) noexcept
ctypedef const char* (*Text)(Node, size_t*) noexcept
ctypedef void* (*Destroy)(Node, const char*) noexcept

cdef enum:  # the DOM standard's node types
    ELEMENT = 1
    DOCUMENT = 9

cdef enum:
    CACHE_BITS = 11

cdef void* library = dlopen(os.fsencode(lexbor.__file__), RTLD_LAZY)


cdef void* exported(str name) except NULL:
    cdef void* found = dlsym(library, f"lxb_dom_{name}".encode()) if library else NULL
    if not found:
        raise ImportError(f"selectolax does not export lxb_dom_{name}: install asynccrawl again")
    return found


node_first_child = <Step> exported("node_first_child_noi")
node_next = <Step> exported("node_next_noi")
node_prev = <Step> exported("node_prev_noi")
node_parent = <Step> exported("node_parent_noi")
node_tag_id = <Step> exported("node_tag_id_noi")
cdef Type node_type = <Type> exported("node_type_noi")
cdef Text node_text = <Text> exported("node_text_content")
cdef Text element_name = <Text> exported("element_qualified_name")
cdef Text element_class = <Text> exported("element_class_noi")
cdef Step first_attribute = <Step> exported("element_first_attribute_noi")
cdef Step next_attribute = <Step> exported("element_next_attribute_noi")
cdef Text attribute_name = <Text> exported("attr_qualified_name")
cdef Text attribute_value = <Text> exported("attr_value_noi")
cdef Destroy destroy_text = <Destroy> exported("document_destroy_text_noi")


cdef Node node_of(wrapper) except? 0:
    if not isinstance(wrapper, lexbor.LexborNode):
        raise TypeError(f"expected a LexborNode, not {type(wrapper).__name__}")
    return wrapper.mem_id


cdef str tag_name(Node node):
    cdef size_t length = 0
    cdef const char* name = element_name(node, &length) if node and node_type(node) == ELEMENT else NULL
    return PyUnicode_DecodeUTF8(name, length, "replace") if name else ""


cdef inline str decoded(const char* text, size_t length):
    """Most strings are short and ASCII, and for those the decoder's set-up costs more than the copy."""
    cdef uint64_t bits = 0, word
    cdef size_t at
    if length < 8:
        for at in range(length):
            bits |= <unsigned char> text[at]
    elif length <= 256:
        memcpy(&bits, text + length - 8, 8)
        for at in range(length // 8):
            memcpy(&word, text + 8 * at, 8)
            bits |= word
    if not 1 < length <= 256 or bits & 0x8080808080808080ULL:
        return PyUnicode_DecodeUTF8(text, length, "replace")
    cdef str string = PyUnicode_New(length, 127)
    memcpy(PyUnicode_1BYTE_DATA(string), text, length)
    return string


cdef inline void release(Node node, const char* copy, size_t length) noexcept:
    if length > 256:  # a short copy is not worth the search for its document, which frees it in the end
        while node and node_type(node) != DOCUMENT:
            node = node_parent(node)
        if node:
            destroy_text(node, copy)


cdef str text_of(Node node):
    cdef size_t length = 0
    cdef const char* copy = node_text(node, &length) if node else NULL
    if not copy:
        return ""
    text = decoded(copy, length)
    release(node, copy, length)
    return text


cdef inline Node attributes_of(Node node) noexcept:
    return first_attribute(node) if node and node_type(node) == ELEMENT else 0


cdef Node find_attribute(Node node, str name) except? 1:
    cdef Node each = attributes_of(node)
    if not each:
        return 0
    cdef Py_ssize_t wanted = len(name)
    cdef size_t length = 0
    cdef const char* spelling = <const char*> PyUnicode_1BYTE_DATA(name)  # it is ASCII
    cdef const char* found
    while each:
        found = attribute_name(each, &length)
        if found and length == <size_t> wanted and found[0] == spelling[0] and memcmp(found, spelling, length) == 0:
            break
        each = next_attribute(each)
    return each


cdef str attribute(Node node, str name):
    cdef size_t length = 0
    cdef Node found = find_attribute(node, name)
    cdef const char* value = attribute_value(found, &length) if found else NULL
    return decoded(value, length) if value else ""


cdef bint has_attribute(Node node, str name) except -1:
    return find_attribute(node, name) != 0


cdef str spliced(str head, str text, Py_ssize_t start):
    cdef Py_ssize_t first = len(head), second = len(text) - start
    if start < 0 or second <= 0 or not first or not (PyUnicode_IS_ASCII(head) and PyUnicode_IS_ASCII(text)):
        return head + text[start:]
    cdef str string = PyUnicode_New(first + second, 127)
    memcpy(PyUnicode_1BYTE_DATA(string), PyUnicode_1BYTE_DATA(head), first)
    memcpy(PyUnicode_1BYTE_DATA(string) + first, PyUnicode_1BYTE_DATA(text) + start, second)
    return string


cdef int out_of_range() except -1:
    raise IndexError("the place is not in the array")


@cython.final
cdef class AttributeSet:
    def __init__(self, names):
        cdef Py_ssize_t index, length
        self.names = list(names[:32])
        for index in range(len(self.names)):
            self.spellings[index] = PyUnicode_AsUTF8AndSize(self.names[index], &length)
            self.lengths[index] = length
            self.by_length[length & 31] |= 1U << index
            self.by_initial[self.spellings[index][0] & 31] |= 1U << index

    cdef Py_ssize_t on(self, Node node) noexcept:
        cdef uint32_t candidates, bits = 0
        cdef size_t length = 0
        cdef const char* found
        cdef Node each = attributes_of(node)
        read_ahead(node)
        while each:
            read_ahead(each)
            found = attribute_name(each, &length)
            candidates = self.by_length[length & 31] & self.by_initial[found[0] & 31] if found and length else 0
            while candidates:
                index = lowest_bit(candidates)
                if self.lengths[index] == length and memcmp(found, self.spellings[index], length) == 0:
                    bits |= 1U << index
                candidates &= candidates - 1
            each = next_attribute(each)
        return bits


cdef inline size_t slot_of(const char* text, size_t length) noexcept:
    cdef uint64_t word = 0, mixed = length
    cdef size_t at
    for at in range(length // 8):
        memcpy(&word, text + 8 * at, 8)
        mixed = (mixed ^ mixed >> 32 ^ word) * 0x9E3779B97F4A7C15ULL
    for at in range(length // 8 * 8, length):
        word = word << 8 | <unsigned char> text[at]
    return (mixed ^ mixed >> 32 ^ word) * 0x9E3779B97F4A7C15ULL >> (64 - CACHE_BITS) << 1


@cython.final
cdef class ClassCache:
    """Each key has one slot, followed by its value's, and takes it from whatever was there."""

    def __cinit__(self):
        self.entries = [None] * (2 << CACHE_BITS)

    cdef object get(self, Node node):
        cdef size_t length = 0
        cdef const char* classes = element_class(node, &length) if node and node_type(node) == ELEMENT else NULL
        if not classes:
            classes, length = "", 0
        read_ahead(<size_t> classes)
        cdef size_t slot = slot_of(classes, length)
        key = <str> self.entries[slot]
        if key is None or <size_t> len(key) != length or memcmp(PyUnicode_1BYTE_DATA(key), classes, length):
            return None
        return self.entries[slot + 1]

    cdef put(self, str classes, value):
        cdef size_t slot, length = len(classes)
        if PyUnicode_IS_ASCII(classes):
            slot = slot_of(<const char*> PyUnicode_1BYTE_DATA(classes), length)
            self.entries[slot], self.entries[slot + 1] = classes, value


@cython.final
cdef class CodePoints:
    def __dealloc__(self):
        PyMem_Free(self.codes)

    cdef int reserve(self, Py_ssize_t at, Py_ssize_t count) except -1:
        cdef size_t size = 2 * at + count + 100
        if at < 0:
            return out_of_range()
        if <size_t> (at + count) > self.size:
            codes = <uint32_t*> PyMem_Realloc(self.codes, 4 * size)
            if not codes:
                raise MemoryError
            memset(codes + self.size, 0, 4 * (size - self.size))
            self.codes, self.size = codes, size
        return 0

    cdef Py_ssize_t put(self, Py_ssize_t at, str text) except -1:
        self.reserve(at, len(text) + 1)
        PyUnicode_AsUCS4(text, <Py_UCS4*> self.codes + at, len(text), False)
        return at + len(text)

    cdef Py_ssize_t put_text_of(self, Py_ssize_t at, Node node) except -1:
        cdef size_t index, length = 0
        cdef const char* copy = node_text(node, &length) if node else NULL
        if not copy:
            return self.put(at, "")
        self.reserve(at, length)
        cdef uint32_t* codes = self.codes + at
        cdef unsigned char bits = 0
        for index in range(length):
            codes[index] = <unsigned char> copy[index]
            bits |= <unsigned char> copy[index]
        at = at + length if bits < 128 else self.put(at, PyUnicode_DecodeUTF8(copy, length, "replace"))
        release(node, copy, length)
        return at

    cdef str string(self, Py_ssize_t start, Py_ssize_t end):
        if start == end:
            return ""
        if not 0 <= start < end <= <Py_ssize_t> self.size:
            out_of_range()
        return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, self.codes + start, end - start)
