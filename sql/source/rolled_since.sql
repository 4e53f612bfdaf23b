SELECT min(time_start), max(mod_time) FROM :table WHERE id_tres IN (:tres) AND mod_time > :mark AND mod_time < :never
