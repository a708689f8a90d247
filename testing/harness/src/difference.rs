//! The deliberate differences from Intel's library.

macro_rules! differences {
    ($($name:ident),* $(,)?) => {
        /// A way in which our library differs from Intel's on purpose. Each is a row of
        /// `docs/compatibility.md`, which says what it means.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Difference { $($name),* }

        impl Difference {
            pub const ALL: &[Self] = &[$(Self::$name),*];
        }
    };
}

differences! {
    // Start-up and failures
    NoDriver,
    NoLoader,
    LateInit,
    BadClockReading,
    Diagnostics,
    ForkedChild,
    // Buffers
    SharedBuffer,
    DeviceRecordsComeLater,
    RepeatedExternalIds,
    RequestBeforeReturn,
    FailedSetCallbacks,
    SecondSetCallbacks,
    NullBufferWithSize,
    FlushInCallback,
    WrongByteCount,
    // What is recorded
    FlushCollects,
    DecidedAtAppend,
    FenceWait,
    ExecutedTwice,
    WholeRuns,
    ContextDestroyed,
    WithParameters,
    ImageCopies,
    PitchedImageCopies,
    OldImageDestroyed,
    OverheadCalls,
    // Fields
    RegionBytes,
    FillValue,
    DeviceOfUploadsAndFills,
    PlainNames,
    MangledNames,
    AppendTime,
    GraphRecords,
    ImageFields,
    // Effects on the program
    ProgramTimestamps,
    PoolFlags,
    DisableFromAnyThread,
    // Callbacks
    SubscribeWithoutView,
    AllDomains,
    AppendedPairs,
    Completions,
    KernelDomainFields,
    CallbackOrderAndSlot,
    ChangeInsideCallback,
    CallbackExternalId,
    // Counters
    ArrayRoom,
    MetricsArguments,
    NoMetricData,
    MetricsAborts,
    MetricsStates,
    MetricsLog,
    MoreGroups,
    ScopeLosses,
    StallResults,
    StallCoverage,
    // Runtimes
    NoDispatcher,
    UserVariables,
    OtherSubscriber,
    RuntimeThread,
    NestedRuntimeCalls,
    DirectLaunches,
    QueueAcrossThreads,
    QueueOfLastCopy,
    SyclIds,
    TaskBegin,
    SourceInGraphs,
    CallOfSyclGraphs,
    MemoryOfSubmits,
    OtherIttUsers,
    OpenTasks,
    SecondOneCcl,
    // Programs built against 0.13 to 0.17
    OneOldRelease,
    NewerIds,
    WiderClass,
    ReservedView,
    QueueWaitContext,
    HybridAtAppend,
    RuntimeResults,
}
