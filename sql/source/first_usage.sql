SELECT coalesce(min(time_start), :otherwise) FROM :table WHERE id_tres IN (:tres) AND time_start >= :from
