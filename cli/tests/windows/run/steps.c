/* A Level Zero program for Windows. Its arguments are the steps that it takes. The variable WORKLOAD
 * names its kernels. */

#include "../../../../samples/workload.h"

#include <wchar.h>
#include <windows.h>

#ifdef OWN_CLIENT
#include "../../../../samples/trace.h"

static const pti_view_kind views[] = {PTI_VIEW_DEVICE_GPU_KERNEL, PTI_VIEW_INVALID};
#endif

static Workload work;
static HMODULE library;
static PROCESS_INFORMATION child;
static HANDLE job;

static void launch(ze_kernel_handle_t kernel, int times) {
  for (int i = 0; i < times; i++) workload_launch(&work, kernel);
  ZE(zeCommandListHostSynchronize(work.list, UINT64_MAX));
}

static void scramble(void) { launch(work.scramble, 1); }

static DWORD WINAPI launch_for_ever(void *unused) {
  for (;;) launch(work.scramble, 10);
  return unused != NULL;
}

static DWORD WINAPI launch_by_name(void *name) {
  typedef HRESULT(WINAPI * Describe)(HANDLE, const wchar_t *);
  void *describe = GetProcAddress(GetModuleHandleW(L"kernelbase"), "SetThreadDescription");
  ((Describe)describe)(GetCurrentThread(), name);
  scramble();
  Sleep(INFINITE);
  return 0;
}

static void print(const wchar_t *text) {
  char bytes[4096];
  require(WideCharToMultiByte(CP_UTF8, 0, text, -1, bytes, sizeof bytes, NULL, NULL), "the text");
  puts(bytes);
}

static void start(wchar_t *line, DWORD flags, wchar_t *environment) {
  STARTUPINFOW startup = {.cb = sizeof startup};
  flags |= CREATE_UNICODE_ENVIRONMENT;
  require(CreateProcessW(NULL, line, NULL, NULL, TRUE, flags, environment, NULL, &startup, &child),
          "the child");
  if (flags & CREATE_SUSPENDED) require(ResumeThread(child.hThread) == 1, "one suspension");
}

static DWORD await_child(void) {
  DWORD status;
  WaitForSingleObject(child.hProcess, INFINITE);
  GetExitCodeProcess(child.hProcess, &status);
  return status;
}

/* Runs a command line, and prints its whole exit status. */
static void spawn(wchar_t *line, DWORD flags, wchar_t *environment) {
  start(line, flags, environment);
  printf("status %#lx\n", await_child());
}

/* Starts a child in a job that ends with this process, as a virtual environment's launcher does. */
static void start_in_job(wchar_t *line) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {0};
  limits.BasicLimitInformation.LimitFlags =
      JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
  job = CreateJobObjectW(NULL, NULL);
  SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
  start(line, 0, NULL);
  require(AssignProcessToJobObject(job, child.hProcess), "the job");
}

/* Tries to end the child through a handle with these rights. */
static void kill_with(DWORD rights) {
  const BOOL result = TerminateProcess(OpenProcess(rights, FALSE, child.dwProcessId), 1);
  printf("error %lu\n", result ? 0 : GetLastError());
}

/* An event that the processes of one test share. Each test has its own current folder. */
static HANDLE event(const wchar_t *name) {
  wchar_t whole[MAX_PATH * 2];
  GetFullPathNameW(name, ARRAYSIZE(whole), whole, NULL);
  for (wchar_t *slash; (slash = wcschr(whole, L'\\'));) *slash = L'/';
  return CreateEventW(NULL, TRUE, FALSE, whole);
}

static void *function(const char *name) {
  void *found = GetProcAddress(library, name);
  require(found != NULL, name);
  return found;
}

static void push_range(const wchar_t *name) {
  char narrow[100];
  snprintf(narrow, sizeof narrow, "%ls", name);
  ((int (*)(const char *, const char *))function("ptixRangePush"))(NULL, narrow);
}

/* Faults with so many bytes of stack left. It stands for an overflow, which Wine cannot deliver. */
static int fault_with_stack(ULONG_PTR bytes) {
  volatile int here = 0;
  ULONG_PTR low, high;
  GetCurrentThreadStackLimits(&low, &high);
  /* The lowest two pages are guards. */
  if ((ULONG_PTR)&here < low + 8192 + bytes) return *(volatile int *)NULL;
  return fault_with_stack(bytes) + here;
}

static LONG WINAPI own_filter(EXCEPTION_POINTERS *exception) {
  printf("filter %#lx\n", exception->ExceptionRecord->ExceptionCode);
  const int is_fatal = exception->ExceptionRecord->ExceptionCode == EXCEPTION_ACCESS_VIOLATION;
  return is_fatal ? EXCEPTION_EXECUTE_HANDLER : EXCEPTION_CONTINUE_EXECUTION;
}

static void set_filter(void) {
  SetUnhandledExceptionFilter(own_filter);
  require(SetUnhandledExceptionFilter(own_filter) == own_filter, "the program's own filter");
}

static BOOL WINAPI survive(DWORD event) {
  printf("event %lu\n", event);
  return TRUE;
}

static void await_input(const wchar_t *name) {
  print(name);
  getchar();
}

#define STEP(name) if (wcscmp(step, L##name) == 0)
#define NUMBER wcstoul(*next++, NULL, 0)

int wmain(int argc, wchar_t **argv) {
  setvbuf(stdout, NULL, _IONBF, 0);
  for (wchar_t **next = argv + 1; next < argv + argc;) {
    const wchar_t *step = *next++;
    STEP("open") work = workload_open(getenv("WORKLOAD"));
    else STEP("increment") launch(work.increment, NUMBER);
    else STEP("scramble") launch(work.scramble, NUMBER);
    else STEP("unawaited") workload_launch(&work, work.increment);
    else STEP("scramble-at-exit") atexit(scramble);
    else STEP("busy-thread") CreateThread(NULL, 0, launch_for_ever, NULL, 0, NULL);
    else STEP("named-thread") CreateThread(NULL, 0, launch_by_name, *next++, 0, NULL);
    else STEP("print") print(*next++);
    else STEP("command-line") print(GetCommandLineW()), exit(0);
    else STEP("await") await_input(*next++);
    else STEP("sleep-ms") Sleep(NUMBER);
    else STEP("putenv") _wputenv(*next++);
    else STEP("getenv") print(_wgetenv(*next++));
    else STEP("load") require((library = LoadLibraryW(*next++)) != NULL, "the library");
    else STEP("push") push_range(*next++);
    else STEP("pop") ((int (*)(void))function("ptixRangePop"))();
    else STEP("spawn") spawn(*next++, 0, NULL);
    else STEP("spawn-suspended") spawn(*next++, CREATE_SUSPENDED, NULL);
    else STEP("spawn-bare") spawn(*next++, 0, L"ONLY=this\0");
    else STEP("leave-behind") start(*next++, 0, NULL);
    else STEP("kill-child") TerminateProcess(child.hProcess, 1), await_child();
    else STEP("kill-with") kill_with(NUMBER);
    else STEP("break-away") start(*next++, CREATE_BREAKAWAY_FROM_JOB, NULL);
    else STEP("start-in-job") start_in_job(*next++);
    else STEP("kill-job") TerminateJobObject(job, 1), await_child();
    else STEP("set") SetEvent(event(*next++));
    else STEP("wait") require(WaitForSingleObject(event(*next++), 60000) == 0, "the event");
    else STEP("follow-child") return await_child();
    else STEP("system") require(_wsystem(*next++) == 0, "system");
    else STEP("filter") set_filter();
    else STEP("survive-ctrl-c") SetConsoleCtrlHandler(survive, TRUE);
    else STEP("raise") RaiseException(NUMBER, 0, 0, NULL);
    else STEP("return") return NUMBER;
    else STEP("exit") exit(NUMBER);
    else STEP("_exit") _exit(NUMBER);
    else STEP("ExitProcess") ExitProcess(NUMBER);
    else STEP("ExitThread") ExitThread(NUMBER);
    else STEP("TerminateProcess") TerminateProcess(GetCurrentProcess(), NUMBER);
    else STEP("abort") abort();
    else STEP("fault") *(volatile int *)NULL = 0;
    else STEP("fault-with-stack") fault_with_stack(NUMBER);
#ifdef OWN_CLIENT
    else STEP("profile") trace_start(views);
    else STEP("count") trace_stop(views), printf("took %d\n", (int)count_of(views[0]));
#endif
    else print(step), require(0, "a known step");
  }
  return 0;
}
