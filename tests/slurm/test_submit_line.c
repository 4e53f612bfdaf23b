#include "slurm/submit_line.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void test_shapes(void **state)
{
    static const struct {
        const char *line;
        uint32_t component;
        RequestShape shape;
    } cases[] = {
        {"", 0, REQUEST_UNKNOWN},
        {"sbatch run.sh", 0, REQUEST_UNKNOWN},
        {"sbatch -N2 --gres=gpu:2 run.sh", 0, REQUEST_PER_NODE},
        {"sbatch --parsable -A ml --gres gpu:a100:2 run.sh", 0, REQUEST_PER_NODE},
        {"/usr/bin/salloc --gpus-per-node=4", 0, REQUEST_PER_NODE},
        {"sbatch --gres=scratch:100 --gpus=6 run.sh", 0, REQUEST_PER_JOB},
        {"sbatch -G6 run.sh", 0, REQUEST_PER_JOB},
        {"srun -l -G 6 hostname", 0, REQUEST_PER_JOB},
        {"sbatch --gpus 8 --gpus-per-node 4 run.sh", 0, REQUEST_PER_NODE},
        {"sbatch -n5 --gpus-per-task=1 run.sh", 0, REQUEST_PER_TASK},
        {"sbatch --tres-per-task=gres/gpu:1 run.sh", 0, REQUEST_PER_TASK},
        {"sbatch --gres-flags=enforce-binding run.sh", 0, REQUEST_UNKNOWN},
        {"srun -N2 python train.py --gpus 4", 0, REQUEST_UNKNOWN},
        {"sbatch --requeue run.sh --gpus 4", 0, REQUEST_UNKNOWN},
        {"sbatch --wrap srun --gpus 4 train", 0, REQUEST_UNKNOWN},
        {"sbatch -J --gpus run.sh", 0, REQUEST_UNKNOWN},
        {"sbatch --exclusive --gres=gpu:1 run.sh", 0, REQUEST_UNKNOWN},
        {"sbatch --exclusive=user --gres=gpu:1 run.sh", 0, REQUEST_PER_NODE},
        {"sbatch --gres=gpu:1 : --gpus=3 run.sh", 0, REQUEST_PER_NODE},
        {"sbatch --gres=gpu:1 : --gpus=3 run.sh", 1, REQUEST_PER_JOB},
        {"sbatch --gres", 0, REQUEST_UNKNOWN},
        {"sbatch -", 0, REQUEST_UNKNOWN},
    };
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        RequestShape got = submit_line_shape(cases[i].line, cases[i].component);
        if (got != cases[i].shape)
            fail_msg("'%s': got shape %d, want %d", cases[i].line, got, cases[i].shape);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_shapes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
