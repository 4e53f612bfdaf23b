UPDATE slurm_usage SET seen = :run
 WHERE cluster = :cluster AND grain = :grain AND time_start = :start AND tres = :tres
   AND creation_time = :created AND mod_time = :modified AND count = :count AND allocated = :allocated
   AND down = :down AND planned_down = :planned_down AND idle = :idle AND planned = :planned
   AND overcommitted = :overcommitted AND deleted = :deleted;
