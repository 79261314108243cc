# What is called for every node, or every character, is written here so that the C compiler can inline it.

cimport cython
from cpython.unicode cimport PyUnicode_1BYTE_DATA, PyUnicode_1BYTE_KIND, PyUnicode_FindChar, PyUnicode_KIND
from libc.stdint cimport uint32_t
from libc.string cimport memchr

ctypedef size_t Node
ctypedef Node (*Step)(Node) noexcept

cdef enum:
    NO_NODE = 0

cdef extern from *:
    void prefetch "__builtin_prefetch" (const char* address)

cdef Step node_first_child, node_next, node_prev, node_parent, node_tag_id


cdef inline Py_ssize_t address(Node node) noexcept:
    return node


cdef inline void read_ahead(size_t place) noexcept:
    """A tree outgrows the processor's cache, but lies in memory mostly in the page's order. Any address is safe."""
    cdef size_t line
    for line in range(8, 12):
        prefetch(<const char*> (place + 64 * line))


cdef inline Node first_child(Node node) noexcept:
    read_ahead(node)
    return node_first_child(node) if node else 0


cdef inline Node next_sibling(Node node) noexcept:
    return node_next(node) if node else 0


cdef inline Node previous_sibling(Node node) noexcept:
    return node_prev(node) if node else 0


cdef inline Node parent_of(Node node) noexcept:
    return node_parent(node) if node else 0


cdef inline Py_ssize_t tag_id(Node node) noexcept:
    return node_tag_id(node) if node else 0


cdef inline Py_ssize_t find_byte(bytes data, int byte, Py_ssize_t start) except -2:
    cdef Py_ssize_t size = len(data)
    cdef const char* first = data
    cdef const char* found = <const char*> memchr(first + start, byte, size - start) if 0 <= start < size else NULL
    return found - first if found else -1


cdef inline Py_ssize_t find_character(str text, Py_UCS4 character) except -2:
    cdef Py_ssize_t size = len(text)
    if PyUnicode_KIND(text) != PyUnicode_1BYTE_KIND or character > 255:
        return PyUnicode_FindChar(text, character, 0, size, 1)
    cdef const char* first = <const char*> PyUnicode_1BYTE_DATA(text)
    cdef const char* found = <const char*> memchr(first, character, size)
    return found - first if found else -1


cdef Node node_of(wrapper) except? 0
cdef str tag_name(Node node)
cdef str text_of(Node node)
cdef str attribute(Node node, str name)
cdef bint has_attribute(Node node, str name) except -1
cdef str spliced(str head, str text, Py_ssize_t start)
cdef int out_of_range() except -1


@cython.final
cdef class AttributeSet:
    cdef list names
    cdef const char* spellings[32]
    cdef size_t lengths[32]
    cdef uint32_t by_length[32]
    cdef uint32_t by_initial[32]
    cdef Py_ssize_t on(self, Node node) noexcept


@cython.final
cdef class ClassCache:
    cdef list entries
    cdef object get(self, Node node)
    cdef put(self, str classes, value)


@cython.final
cdef class CodePoints:
    cdef uint32_t* codes
    cdef size_t size
    cdef int reserve(self, Py_ssize_t at, Py_ssize_t count) except -1
    cdef Py_ssize_t put(self, Py_ssize_t at, str text) except -1
    cdef Py_ssize_t put_text_of(self, Py_ssize_t at, Node node) except -1
    cdef str string(self, Py_ssize_t start, Py_ssize_t end)


cdef inline Py_ssize_t code_at(CodePoints points, Py_ssize_t at) except -1:
    return points.codes[at] if <size_t> at < points.size else <Py_ssize_t> out_of_range()


cdef inline int set_code(CodePoints points, Py_ssize_t at, Py_ssize_t code) except -1:
    if <size_t> at >= points.size:
        return out_of_range()
    points.codes[at] = code
    return 0
