"""lexbor's own functions, from the copy inside selectolax. Nothing here knows how lexbor lays out its structs."""

import os

from selectolax import lexbor

from cpython.object cimport PyObject
from libc.string cimport memcmp
from posix.dlfcn cimport RTLD_LAZY, dlopen, dlsym

ctypedef void* Node
ctypedef void* (*Step)(void*) noexcept
ctypedef size_t (*Number)(void*) noexcept
ctypedef int (*Kind)(void*) noexcept
ctypedef const char* (*Text)(void*, size_t*) noexcept
ctypedef void* (*Destroy)(void*, const char*) noexcept

cdef enum:  # the DOM standard's node types
    ELEMENT = 1
    TEXT = 3
    DOCUMENT = 9

cdef void* library = dlopen(os.fsencode(lexbor.__file__), RTLD_LAZY)


cdef void* function(str name) except NULL:
    cdef void* found = dlsym(library, f"lxb_dom_{name}".encode()) if library else NULL
    if not found:
        raise ImportError(f"selectolax does not export lxb_dom_{name}")
    return found


cdef Step first_child = <Step> function("node_first_child_noi")
cdef Step next_sibling = <Step> function("node_next_noi")
cdef Step parent = <Step> function("node_parent_noi")
cdef Number tag_id = <Number> function("node_tag_id_noi")
cdef Kind node_type = <Kind> function("node_type_noi")
cdef Step first_attribute = <Step> function("element_first_attribute_noi")
cdef Step next_attribute = <Step> function("element_next_attribute_noi")
cdef Text attribute_name = <Text> function("attr_qualified_name")
cdef Text attribute_value = <Text> function("attr_value_noi")
cdef Text text_content = <Text> function("node_text_content")
cdef Destroy destroy_text = <Destroy> function("document_destroy_text_noi")


cdef struct Wrapper:  # how a LexborNode begins
    PyObject head
    void* methods
    Node node
    PyObject* parser


cdef bint is_as_expected(probe):
    cdef Wrapper* wrapper = <Wrapper*> <PyObject*> probe
    if type(probe).__basicsize__ < sizeof(Wrapper) or probe.parent is probe.parent:
        return False
    return <size_t> wrapper.node == probe.mem_id and <size_t> wrapper.parser == id(probe.parser)


cdef object LexborNode = lexbor.LexborNode
if not is_as_expected(lexbor.LexborHTMLParser("").root):
    raise ImportError("selectolax does not wrap its nodes as expected")


cdef inline Node address(wrapper) except NULL:
    if type(wrapper) is not LexborNode:
        raise TypeError(f"expected a LexborNode, not {type(wrapper).__name__}")
    return (<Wrapper*> <PyObject*> wrapper).node


cdef inline Node document_of(wrapper, root) except NULL:
    """Return the document that a node shares with `root`, its outermost element."""
    cdef Node document = parent(address(root))
    address(wrapper)
    if (<Wrapper*> <PyObject*> wrapper).parser != (<Wrapper*> <PyObject*> root).parser:
        raise ValueError("the node is from another tree")
    if not document or node_type(document) != DOCUMENT:
        raise ValueError("the root is not the outermost element")
    return document


cdef object wrapped(Node node, root):
    """Return a node of `root`'s tree. Only selectolax can make a wrapper, so a new one is pointed elsewhere."""
    wrapper = root.parent
    address(wrapper)
    (<Wrapper*> <PyObject*> wrapper).node = node
    return wrapper


cdef inline Node next_element(Node node, Node root) noexcept:
    """Return the element after `node` in document order, or NULL if that is not inside `root`."""
    cdef Node following
    while True:
        following = first_child(node)
        while not following:
            if node == root:
                return NULL
            following = next_sibling(node)
            if not following:
                node = parent(node)
        node = following
        if node_type(node) == ELEMENT:
            return node


cdef inline const char* attribute(Node element, bytes name, size_t* length) noexcept:
    """Return an attribute's value, or NULL if the element has none."""
    cdef void* each = first_attribute(element) if node_type(element) == ELEMENT else NULL
    cdef const char* spelling
    while each:
        spelling = attribute_name(each, length)
        if spelling and length[0] == <size_t> len(name) and memcmp(spelling, <char*> name, length[0]) == 0:
            return attribute_value(each, length)
        each = next_attribute(each)
    return NULL
