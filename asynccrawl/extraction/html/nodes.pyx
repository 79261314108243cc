"""The names of `nodes.py`, bound to the functions that selectolax's copy of lexbor exports."""

import os

from selectolax import lexbor

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.unicode cimport (
    PyUnicode_1BYTE_DATA,
    PyUnicode_4BYTE_KIND,
    PyUnicode_AsUTF8AndSize,
    PyUnicode_DecodeUTF8,
    PyUnicode_FromKindAndData,
    PyUnicode_New,
)
from libc.stdint cimport uint64_t
from libc.string cimport memchr, memcmp, memcpy
from posix.dlfcn cimport RTLD_LAZY, dlopen, dlsym

ctypedef Node (*Step)(Node) noexcept
ctypedef int (*Type)(Node) noexcept
ctypedef const char* (*Text)(Node, size_t*) noexcept
ctypedef void* (*Destroy)(Node, const char*) noexcept

cdef enum:  # the DOM standard's node types
    ELEMENT = 1
    DOCUMENT = 9

cdef void* library = dlopen(os.fsencode(lexbor.__file__), RTLD_LAZY)


cdef void* exported(str name) except NULL:
    cdef void* found = dlsym(library, f"lxb_dom_{name}".encode()) if library else NULL
    if not found:
        raise ImportError(f"selectolax does not export lxb_dom_{name}: install asynccrawl again")
    return found


cdef Step node_first_child = <Step> exported("node_first_child_noi")
cdef Step node_next = <Step> exported("node_next_noi")
cdef Step node_prev = <Step> exported("node_prev_noi")
cdef Step node_parent = <Step> exported("node_parent_noi")
cdef Step node_tag_id = <Step> exported("node_tag_id_noi")
cdef Type node_type = <Type> exported("node_type_noi")
cdef Text node_text = <Text> exported("node_text_content")
cdef Text element_name = <Text> exported("element_qualified_name")
cdef Step first_attribute = <Step> exported("element_first_attribute_noi")
cdef Step next_attribute = <Step> exported("element_next_attribute_noi")
cdef Text attribute_name = <Text> exported("attr_qualified_name")
cdef Text attribute_value = <Text> exported("attr_value_noi")
cdef Destroy destroy_text = <Destroy> exported("document_destroy_text_noi")


cdef Node node_of(wrapper) except? 0:
    if not isinstance(wrapper, lexbor.LexborNode):
        raise TypeError(f"expected a LexborNode, not {type(wrapper).__name__}")
    return wrapper.mem_id


cdef Py_ssize_t address(Node node) noexcept:
    return node


cdef Node first_child(Node node) noexcept:
    return node_first_child(node) if node else 0


cdef Node next_sibling(Node node) noexcept:
    return node_next(node) if node else 0


cdef Node previous_sibling(Node node) noexcept:
    return node_prev(node) if node else 0


cdef Node parent_of(Node node) noexcept:
    return node_parent(node) if node else 0


cdef Py_ssize_t tag_id(Node node) noexcept:
    return node_tag_id(node) if node else 0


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


cdef str text_of(Node node):
    cdef size_t length = 0
    cdef const char* copy = node_text(node, &length) if node else NULL
    if not copy:
        return ""
    text = decoded(copy, length)
    if length > 256:  # a short copy is not worth the search for its document, which frees it in the end
        while node and node_type(node) != DOCUMENT:
            node = node_parent(node)
        if node:
            destroy_text(node, copy)
    return text


cdef inline Node attributes_of(Node node) noexcept:
    return first_attribute(node) if node and node_type(node) == ELEMENT else 0


cdef Node find_attribute(Node node, str name) except? 1:
    cdef Node each = attributes_of(node)
    if not each:
        return 0
    cdef Py_ssize_t wanted
    cdef size_t length = 0
    cdef const char* spelling = PyUnicode_AsUTF8AndSize(name, &wanted)
    cdef const char* found
    while each:
        found = attribute_name(each, &length)
        if found and length == <size_t> wanted and memcmp(found, spelling, length) == 0:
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


cdef class AttributeSet:
    def __init__(self, names):
        self.names = list(names[:32])
        self.count = len(self.names)
        for index in range(self.count):
            self.spellings[index] = PyUnicode_AsUTF8AndSize(self.names[index], &self.lengths[index])

    cdef Py_ssize_t on(self, Node node) noexcept:
        cdef Py_ssize_t index, bits = 0
        cdef size_t length = 0
        cdef const char* found
        cdef Node each = attributes_of(node)
        while each:
            found = attribute_name(each, &length)
            for index in range(self.count if found else 0):
                if <size_t> self.lengths[index] == length and found[0] == self.spellings[index][0]:
                    if memcmp(found, self.spellings[index], length) == 0:
                        bits |= 1 << index
                        break
            each = next_attribute(each)
        return bits


cdef Py_ssize_t find_byte(bytes data, int byte, Py_ssize_t start) noexcept:
    cdef const char* first = data
    cdef const char* found = <const char*> memchr(first + start, byte, len(data) - start) if 0 <= start < len(data) else NULL
    return found - first if found else -1


cdef str string_of(codes, Py_ssize_t start, Py_ssize_t end):
    cdef Py_buffer view
    PyObject_GetBuffer(codes, &view, PyBUF_SIMPLE)
    try:
        if not 0 <= start <= end <= view.len // 4:
            raise IndexError("the range is not in the array")
        return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, <char*> view.buf + 4 * start, end - start)
    finally:
        PyBuffer_Release(&view)
