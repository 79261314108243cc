# cython: language_level=3, auto_pickle=False
"""`scanning.py`, without a Python object for each element or word that is only passed over."""

from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.unicode cimport Py_UNICODE_ISSPACE, PyUnicode_DATA, PyUnicode_FromKindAndData, PyUnicode_KIND
from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy

include "lexbor.pxi"


cdef struct Element:
    Node node
    size_t tag
    size_t next  # the place of the next in its chain, counted from 1


cdef class Census:
    cdef object root  # which keeps the tree alive: selectolax frees no node before all of them
    cdef Element* elements
    cdef size_t[256] chains  # where those of each tag start; a tag that is not standard shares another's

    def __cinit__(self, root):
        cdef Node top = address(root), node = top
        cdef size_t count = 0, room = 0
        self.root = root
        while node:
            if count == room:
                room = 2 * room + 1024
                self.elements = <Element*> resized(self.elements, room * sizeof(Element))
            self.elements[count] = Element(node, tag_id(node), 0)
            count += 1
            node = next_element(node, top)
        while count:
            chain = &self.chains[self.elements[count - 1].tag % 256]
            self.elements[count - 1].next, chain[0] = chain[0], count
            count -= 1

    def __dealloc__(self):
        PyMem_Free(self.elements)

    def tagged(self, size_t tag):
        cdef size_t place = self.chains[tag % 256]
        nodes = []
        while place:
            each = self.elements[place - 1]
            if each.tag == tag:
                nodes.append(wrapped(each.node, self.root))
            place = each.next
        return nodes

    def values(self, size_t tag, str name):
        cdef bytes spelling = name.encode()
        cdef size_t place = self.chains[tag % 256], length = 0
        cdef const char* value
        values = []
        while place:
            each = self.elements[place - 1]
            value = attribute(each.node, spelling, &length) if each.tag == tag else NULL
            if value and length:
                values.append(value[:length].decode("utf-8", "replace"))
            place = each.next
        return values


cdef enum Role:
    OTHER, PHRASE, LINE


cdef class Skimmer:
    cdef object root
    cdef char[256] roles  # by tag; the id of one that is not standard is an address
    cdef size_t unless_styled
    cdef char* buffer
    cdef size_t length, room

    def __cinit__(self, Census census not None, phrases, lines, size_t unless_styled):
        cdef uint8_t tag
        self.root, self.unless_styled = census.root, unless_styled
        for tag in phrases:
            self.roles[tag] = PHRASE
        for tag in lines:
            self.roles[tag] = LINE

    def __dealloc__(self):
        PyMem_Free(self.buffer)

    def is_plain(self, element):
        cdef Node top = address(element), node = next_element(top, top)
        while node and self.role(node) == PHRASE:
            node = next_element(node, top)
        return not node

    def prose(self, element):
        cdef Node document = document_of(element, self.root), top = address(element), node = first_child(top)
        cdef size_t length = 0
        self.length = 0
        while node:
            if node_type(node) == TEXT:
                text = text_content(node, &length)  # a copy
                if not text:
                    raise MemoryError
                try:
                    self.write(text, length)
                finally:
                    destroy_text(document, text)
            elif node_type(node) == ELEMENT:
                if self.role(node) == OTHER:
                    return None
                self.write_edge(node)
            following = first_child(node)
            while not following and node != top:  # leave it, and whatever ends with it
                self.write_edge(node)
                following = next_sibling(node)
                node = node if following else parent(node)
            node = following
        return collapse(self.buffer[: self.length].decode("utf-8", "replace")) if self.length else ""

    cdef inline char role(self, Node node) noexcept:
        cdef size_t tag = tag_id(node), length = 0
        if tag >= sizeof(self.roles) or (tag == self.unless_styled and attribute(node, b"style", &length) and length):
            return OTHER
        return self.roles[tag]

    cdef inline void write_edge(self, Node node):
        if self.role(node) == LINE:
            self.write(b" ", 1)

    cdef inline void write(self, const char* text, size_t length):
        if length:
            if self.length + length > self.room:
                self.buffer = <char*> resized(self.buffer, 2 * (self.length + length))
                self.room = 2 * (self.length + length)
            memcpy(self.buffer + self.length, text, length)
            self.length += length


def has_class_with(root, tuple parts):
    cdef Node top = address(root), node = top
    cdef size_t length = 0
    cdef const char* names
    while node:
        names = attribute(node, b"class", &length)
        if names:
            for part in parts:
                if contains(names, length, part):
                    return True
        node = next_element(node, top)
    return False


cdef bint contains(const char* text, size_t length, bytes letters) noexcept:
    """Look for lowercase letters in either case, which differ by one bit."""
    cdef size_t start, matched, size = len(letters)
    for start in range(length):
        matched = 0
        while start + matched < length and text[start + matched] | 0x20 == (<char*> letters)[matched]:
            matched += 1
            if matched == size:
                return True
    return False


ctypedef fused Unit:
    uint8_t
    uint16_t
    uint32_t


cpdef str collapse(str text):
    cdef Py_ssize_t length = len(text)  # first, since it refuses None
    cdef int kind = PyUnicode_KIND(text)
    cdef void* source = PyUnicode_DATA(text)
    cdef void* target = resized(NULL, length * kind)
    try:
        if kind == 1:
            length = squeeze(<uint8_t*> source, length, <uint8_t*> target)
        elif kind == 2:
            length = squeeze(<uint16_t*> source, length, <uint16_t*> target)
        else:
            length = squeeze(<uint32_t*> source, length, <uint32_t*> target)
        return PyUnicode_FromKindAndData(kind, target, length)
    finally:
        PyMem_Free(target)


cdef Py_ssize_t squeeze(Unit* source, Py_ssize_t length, Unit* target) noexcept:
    """Copy the words, with one space between them, and return the length of that."""
    cdef Py_ssize_t at, end = 0
    cdef bint is_space, was_space = True
    for at in range(length):
        is_space = Py_UNICODE_ISSPACE(source[at])
        target[end] = 32 if is_space else source[at]
        end += not (is_space & was_space)
        was_space = is_space
    return end - (end and was_space)


cdef void* resized(void* memory, size_t size) except NULL:
    memory = PyMem_Realloc(memory, size)
    if not memory:
        raise MemoryError
    return memory
