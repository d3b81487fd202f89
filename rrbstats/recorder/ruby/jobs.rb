module RrbstatsProbe
  # Active Job's default adapter runs jobs in threads, after the answer has gone. A report waits for them, so that
  # their work counts for the request that enqueued them, and not for whichever page comes next.
  module Jobs
    LONGEST_WAIT_SECONDS = 10
    @unfinished = {}.compare_by_identity

    def self.await
      deadline = Process.clock_gettime(Process::CLOCK_MONOTONIC) + LONGEST_WAIT_SECONDS
      sleep 0.0005 until @unfinished.empty? || Process.clock_gettime(Process::CLOCK_MONOTONIC) > deadline
      @unfinished.clear
    end

    Hooks.around("ActiveJob::QueueAdapters::AsyncAdapter::Scheduler#enqueue") do |_, (job, *), original|
      @unfinished[job] = true
      original.call
    end

    Hooks.around("ActiveJob::QueueAdapters::AsyncAdapter::JobWrapper#perform") do |job, _, original|
      begin
        original.call
      ensure
        @unfinished.delete(job)
      end
    end
  end
end
