-- Clears the origins of the findings of one kind about one subject.
DELETE FROM finding_origin
 WHERE finding IN (SELECT number FROM finding WHERE cluster = :cluster AND id = :id AND subject = :subject);
