SELECT id, name, created, slurmdbd_release, controller_release, hours_rolled_to, days_rolled_to, months_rolled_to,
       horizon, jobs_purged_before
  FROM cluster
  -- One that has never had figures, such as a cluster without GPUs, is found only by name.
 WHERE CASE WHEN :name IS NULL THEN horizon > 0 OR backfill_key != 0 ELSE name = :name END
 ORDER BY name;
