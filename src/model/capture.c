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
