SELECT :columns FROM :table WHERE time_end >= :from AND time_start < :to AND :wanted
