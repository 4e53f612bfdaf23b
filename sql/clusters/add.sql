INSERT OR IGNORE INTO cluster (name, created, slurmdbd_release, controller_release)
VALUES (:name, :created, :release, :controller_release);
