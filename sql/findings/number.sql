-- A finding's number, by what identifies it.
SELECT number FROM finding WHERE cluster = :cluster AND id = :id AND subject = :subject AND time_from = :from;
