/* <fenv.h> for arithmetic that always rounds to nearest and keeps no flags. */
#include <fenv.h>

static const fenv_t only_environment;
const fenv_t *_fe_dfl_env = &only_environment;

int fegetround(void)
{
    return FE_TONEAREST;
}

int fesetround(int direction)
{
    return direction != FE_TONEAREST;
}

int fetestexcept(int exceptions)
{
    return 0;
}

int feclearexcept(int exceptions)
{
    return 0;
}

int feraiseexcept(int exceptions)
{
    return exceptions != 0;
}

int fegetexceptflag(fexcept_t *flags, int exceptions)
{
    return *flags = 0;
}

int fesetexceptflag(const fexcept_t *flags, int exceptions)
{
    return 0;
}

int fegetenv(fenv_t *environment)
{
    return *environment = only_environment;
}

int feholdexcept(fenv_t *environment)
{
    return fegetenv(environment);
}

int fesetenv(const fenv_t *environment)
{
    return 0;
}

int feupdateenv(const fenv_t *environment)
{
    return 0;
}
