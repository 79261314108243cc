ctypedef size_t Node

cdef enum:
    NO_NODE = 0

cdef Node node_of(wrapper) except? 0
cdef Py_ssize_t address(Node node) noexcept
cdef Node first_child(Node node) noexcept
cdef Node next_sibling(Node node) noexcept
cdef Node previous_sibling(Node node) noexcept
cdef Node parent_of(Node node) noexcept
cdef Py_ssize_t tag_id(Node node) noexcept
cdef str tag_name(Node node)
cdef str text_of(Node node)
cdef str attribute(Node node, str name)
cdef bint has_attribute(Node node, str name) except -1
cdef Py_ssize_t find_byte(bytes data, int byte, Py_ssize_t start) noexcept
cdef str string_of(codes, Py_ssize_t start, Py_ssize_t end)

cdef class AttributeSet:
    cdef list names
    cdef Py_ssize_t count
    cdef const char* spellings[32]
    cdef Py_ssize_t lengths[32]
    cdef Py_ssize_t on(self, Node node) noexcept
