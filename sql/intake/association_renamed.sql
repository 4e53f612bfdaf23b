SELECT 1 FROM association WHERE cluster = :cluster AND id = :id AND (account IS NOT :account OR user IS NOT :user);
