# Rules ask for their own threads, memory and time, and for twice the memory and time on each retry.
executor: slurm
jobs: 32
# The most that one job asks for. `vicinal --profile slurm` raises it to what every node has, up to 8.
cores: 2
retries: 2
latency-wait: 60
show-failed-logs: true
# squeue needs no accounting database. `vicinal --profile slurm` uses sacct where there is one.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 3
seconds-between-status-checks: 3
