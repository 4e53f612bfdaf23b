#include "model/capture.h"

static void capture_clear(void *capture)
{
    g_clear_pointer(&((Capture *)capture)->gres, g_array_unref);
}

GArray *captures_new(void)
{
    GArray *captures = g_array_new(FALSE, FALSE, sizeof(Capture));
    g_array_set_clear_func(captures, capture_clear);
    return captures;
}

void captures_add(GArray *captures, const Capture *capture)
{
    g_array_ref(capture->gres);
    g_array_append_vals(captures, capture, 1);
}

void captures_append(GArray *captures, const GArray *more)
{
    for (guint i = 0; i < more->len; i++)
        captures_add(captures, &g_array_index(more, Capture, i));
}

bool captured_gres_equal(const GArray *a, const GArray *b)
{
    for (guint i = 0; i < a->len && i < b->len; i++) {
        const CapturedGres *x = &g_array_index(a, CapturedGres, i);
        const CapturedGres *y = &g_array_index(b, CapturedGres, i);
        if (x->node != y->node || x->type != y->type || x->indexes != y->indexes || x->kind != y->kind ||
            x->count != y->count)
            return false;
    }
    return a->len == b->len;
}
