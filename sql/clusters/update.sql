UPDATE cluster
   SET created = :created, slurmdbd_release = :release, controller_release = :controller_release,
       hours_rolled_to = :hours, days_rolled_to = :days, months_rolled_to = :months, horizon = :horizon,
       jobs_purged_before = :jobs_purged_before
 WHERE id = :cluster;
