/* SPDX-License-Identifier: BSD-3-Clause */
#include "observe/check/python.h"

#include <dlfcn.h>

#include "observe/check/frame.h"

enum { MOST_CALLERS = 3 };

/* Functions of CPython's C API, found in the process so that we need no Python to build. */
static struct {
    int (*Py_IsInitialized)(void);
    void *(*PyGILState_GetThisThreadState)(void);
    int (*PyGILState_Ensure)(void);
    void (*PyGILState_Release)(int state);
    void *(*PyThreadState_GetFrame)(void *thread);
    void *(*PyFrame_GetBack)(void *frame);
    void *(*PyFrame_GetCode)(void *frame);
    int (*PyFrame_GetLineNumber)(void *frame);
    void *(*PyObject_GetAttrString)(void *object, const char *name);
    const char *(*PyUnicode_AsUTF8)(void *text);
    void (*PyErr_Fetch)(void **type, void **value, void **traceback);
    void (*PyErr_Restore)(void *type, void *value, void *traceback);
    void (*Py_DecRef)(void *object);
} api;

static bool is_present;

#define FIND(name) (NULL != (*(void **) &api.name = dlsym(RTLD_DEFAULT, #name)))

void osc_rdma_python_init(void)
{
    is_present
        = FIND(Py_IsInitialized) && FIND(PyGILState_GetThisThreadState) && FIND(PyGILState_Ensure)
          && FIND(PyGILState_Release) && FIND(PyThreadState_GetFrame) && FIND(PyFrame_GetBack)
          && FIND(PyFrame_GetCode) && FIND(PyFrame_GetLineNumber) && FIND(PyObject_GetAttrString)
          && FIND(PyUnicode_AsUTF8) && FIND(PyErr_Fetch) && FIND(PyErr_Restore) && FIND(Py_DecRef);
}

static const char *text_of(void *object)
{
    const char *text = NULL != object ? api.PyUnicode_AsUTF8(object) : NULL;
    return NULL != text ? text : "?";
}

static void add_frame(char *text, size_t capacity, void *frame)
{
    void *code = api.PyFrame_GetCode(frame);
    void *function = api.PyObject_GetAttrString(code, "co_name");
    void *file = api.PyObject_GetAttrString(code, "co_filename");
    osc_rdma_add_caller(text, capacity, "%s (%s:%d)", text_of(function),
                        osc_rdma_file_name(text_of(file)), api.PyFrame_GetLineNumber(frame));
    api.Py_DecRef(file);
    api.Py_DecRef(function);
    api.Py_DecRef(code);
}

void osc_rdma_python_add_callers(char *text, size_t capacity)
{
    void *thread
        = is_present && api.Py_IsInitialized() ? api.PyGILState_GetThisThreadState() : NULL;
    void *error[3];
    if (NULL == thread) {
        return;
    }
    const int state = api.PyGILState_Ensure();
    api.PyErr_Fetch(&error[0], &error[1], &error[2]);
    void *frame = api.PyThreadState_GetFrame(thread);
    for (int callers = 1; NULL != frame; callers++) {
        void *caller = callers < MOST_CALLERS ? api.PyFrame_GetBack(frame) : NULL;
        add_frame(text, capacity, frame);
        api.Py_DecRef(frame);
        frame = caller;
    }
    api.PyErr_Restore(error[0], error[1], error[2]);
    api.PyGILState_Release(state);
}
