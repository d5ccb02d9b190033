#include "races.h"

window scene_open(const char *name)
{
    static int scenes;
    window w = window_open(scenes++ % FLAVORS, SCENE_INTS * sizeof(int), MPI_COMM_WORLD);
    MPI_Win_set_name(w.win, name);
    check_flavor = name;
    return w;
}

MPI_Aint int_at(const window *w, int index)
{
    return w->at[TARGET] + index * (MPI_Aint) sizeof(int);
}

void pscw_begin(const window *w)
{
    MPI_Group target = group_of_rank(TARGET), all, origins;
    MPI_Comm_group(w->comm, &all);
    MPI_Group_difference(all, target, &origins);
    if (TARGET == w->rank) {
        MPI_Win_post(origins, 0, w->win);
    } else {
        MPI_Win_start(target, 0, w->win);
    }
    MPI_Group_free(&origins);
    MPI_Group_free(&all);
    MPI_Group_free(&target);
}

void pscw_end(const window *w)
{
    (TARGET == w->rank ? MPI_Win_wait : MPI_Win_complete)(w->win);
}
