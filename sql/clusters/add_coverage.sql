INSERT INTO coverage (cluster, time_from, time_to) VALUES (:cluster, :from, :to);
