-- Naming the associations and TRES makes these ranges of the primary key, which hold only the rows that are wanted.
SELECT :columns FROM :table WHERE id IN (:keys) AND id_tres IN (:tres) AND time_start >= :from AND time_start < :to
