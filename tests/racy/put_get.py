from array import array

from mpi4py import MPI


def exchange(window: MPI.Win) -> None:
    sent, got = array("i", [1]), array("i", [0])
    window.Fence()
    window.Put(sent, 0)
    window.Get(got, 0)
    window.Fence()


exchange(MPI.Win.Allocate(4, 4))
