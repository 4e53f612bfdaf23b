-- Events or reservations.
SELECT :columns FROM :table WHERE (time_end = 0 OR time_end >= :from) AND time_start < :to
