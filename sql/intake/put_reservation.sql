INSERT OR REPLACE INTO reservation (cluster, id, time_start, time_end, time_force, flags, tres, name, nodelist,
                                    associations, seen)
VALUES (:cluster, :id, :start, :end, :forced_start, :flags, :tres, :name, :nodelist, :associations, :run);
