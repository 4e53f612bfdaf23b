-- Whether a job row has a capture's id and times.
SELECT EXISTS (SELECT 1
                 FROM job
                WHERE cluster = :cluster AND began IN (:began, :other_began)
                  AND job_id = :job_id AND time_submit IN (:time_submit, :other_submit));
