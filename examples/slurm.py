"""Label on a SLURM cluster. This needs `pip install dask-jobqueue`, and your own queue's name and limits."""

from dask_jobqueue import SLURMCluster

from asecalc import Sampling, label

# Dask gets one thread of each job, so that it runs one calculation at a time, and PySCF gets all eight cores.
cluster = SLURMCluster(
    queue="normal",
    cores=1,
    job_cpu=8,
    memory="16GB",
    walltime="04:00:00",
    job_script_prologue=["export OMP_NUM_THREADS=8"],
    nanny=False,  # it would set OMP_NUM_THREADS to 1
)
with cluster:
    cluster.scale(jobs=20)
    sampling = Sampling("md", n=500, select="diversity")
    print(label(["CC(=O)N"], "CCSD(T)/cc-pVTZ", "labels.db", sampling, scheduler=cluster.scheduler_address))
