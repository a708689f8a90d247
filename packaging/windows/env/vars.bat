@rem Call this in a command prompt to put this installation ahead of any other PTI.

@for %%F in ("%~dp0..") do @set "_pti_prefix=%%~fF"
@if not "%_pti_prefix%"=="%_pti_prefix:;=%" goto refuse

@set "Pti_DIR=%_pti_prefix%\lib\cmake\pti"
@set "PATH=%_pti_prefix%\bin;%PATH%"
@if defined INCLUDE set "INCLUDE=;%INCLUDE%"
@set "INCLUDE=%_pti_prefix%\include%INCLUDE%"
@if defined LIB set "LIB=;%LIB%"
@set "LIB=%_pti_prefix%\lib%LIB%"
@if defined CMAKE_PREFIX_PATH set "CMAKE_PREFIX_PATH=;%CMAKE_PREFIX_PATH%"
@set "CMAKE_PREFIX_PATH=%_pti_prefix%%CMAKE_PREFIX_PATH%"
@set "_pti_prefix="
@exit /b 0

:refuse
@echo pti-rs: a search path cannot hold "%_pti_prefix%"; rename it without a semicolon 1>&2
@set "_pti_prefix="
@exit /b 1
