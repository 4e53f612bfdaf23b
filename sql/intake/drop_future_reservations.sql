-- Slurm moves and removes these without a trace. A later run reads them once they have begun.
DELETE FROM reservation WHERE cluster = :cluster AND time_end >= :horizon AND time_start >= :horizon;
