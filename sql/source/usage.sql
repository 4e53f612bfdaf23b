SELECT :columns FROM :table WHERE id_tres IN (:tres) AND time_start >= :from AND time_start < :to
