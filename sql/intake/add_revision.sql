INSERT INTO revision (cluster, found_at, subject, earlier_values) VALUES (:cluster, :now, :subject, :values);
