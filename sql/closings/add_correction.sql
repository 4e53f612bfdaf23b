INSERT INTO correction (closing, cluster, found_at, time_from, time_to, db_inx, job, account, user, node, type, gres,
                        seconds)
VALUES (:closing, :cluster, :now, :from, :to, :key, :job, :account, :user, :node, :type, :gres, :seconds);
