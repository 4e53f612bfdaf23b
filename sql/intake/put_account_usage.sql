INSERT OR REPLACE INTO slurm_account_usage VALUES
